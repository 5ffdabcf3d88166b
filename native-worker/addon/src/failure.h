#pragma once

#include <functional>

#include "value.h"
#include "win32.h"

/** What our functions throw. With no message, Windows' own for the code is used. */
struct Failure {
  HRESULT code;
  std::wstring message = {};
  /** The server raised it, by EXCEPINFO; `source` is then the name that it gave itself. */
  bool raised = false;
  std::wstring source = {};
};

inline void check(HRESULT code) {
  if (FAILED(code)) throw Failure{code};
}

inline Failure win32Failure(DWORD error, std::wstring message = {}) {
  return {HRESULT_FROM_WIN32(error), std::move(message)};
}

/** Runs `work`, and gives `{ result }` or `{ error }`. */
Record outcomeOf(const std::function<Value()>& work);
