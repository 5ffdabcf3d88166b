// Each takes `{ pids }` and, but for the first, `{ hwnd }`. None uses COM or an apartment's thread.
#pragma once

#include "value.h"

/** The handles of the open dialogs. It sends no message, so it is cheap and cannot be held up. */
Value findDialogs(const Value& request);
/** Of a hung dialog this gives only what Windows itself knows. */
Value readDialog(const Value& request);
/** `{ controlId }` */
Value clickControl(const Value& request);
/** `{ controlId, text }`: gives the text that the control had. */
Value fillControl(const Value& request);
Value closeDialog(const Value& request);
