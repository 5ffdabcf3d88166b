#pragma once

#include <napi.h>

#include "value.h"

Napi::Value toJs(Napi::Env env, const Value& value);
Value fromJs(const Napi::Value& value, int depth = 0);
