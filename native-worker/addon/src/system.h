// The registry and other processes. Each function takes a record of arguments.
#pragma once

#include "value.h"

/** `{ key, bits }`: the default value of a key of HKEY_CLASSES_ROOT, in the 32- or 64-bit view. */
Value readClassKey(const Value& request);

/** `{ name }`: the ids of the processes on our desktop's session that run a file of that name. */
Value findProcesses(const Value& request);

/** `{ pid, timeoutMs }`: whether the process has finished starting and waits for input. */
Value waitUntilIdle(const Value& request);

/** `{ pid }`: asks a program to exit, as closing its main window does. */
Value askToExit(const Value& request);
