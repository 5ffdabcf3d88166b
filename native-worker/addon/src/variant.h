// A VARIANT whose type has no JavaScript twin (a date, an error, an object) is `{ vt, value }`.
// Going the other way, that form asks for any type by its number.
#pragma once

#include "objects.h"

Value fromVariant(const VARIANT& variant, Objects& objects);

/** VT_BYREF in a `vt` is ignored: what a reference points to is the caller's to keep. */
Variant toVariant(const Value& value, const Objects& objects);
