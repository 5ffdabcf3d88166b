#pragma once

#include <optional>

#include "failure.h"

/** A window of another process. Only `send` and `trySend` wait for that process. */
class Window {
 public:
  static constexpr UINT kPatienceMs = 500;

  explicit Window(HWND handle) : handle_(handle) {}
  static std::vector<Window> allOf(DWORD pid);

  HWND handle() const { return handle_; }
  /** Handles have 32 significant bits, in every process. */
  Value number() const { return HandleToULong(handle_); }
  DWORD pid() const;
  int controlId() const { return GetDlgCtrlID(handle_); }
  LONG style() const { return GetWindowLongW(handle_, GWL_STYLE); }
  std::wstring className() const;
  bool is(const wchar_t* windowClass) const;
  /** The text that Windows keeps, which for a field is not what has been typed into it. */
  std::wstring caption() const;
  /** At every depth, in tab order. */
  std::vector<Window> children() const;

  std::optional<LRESULT> trySend(UINT message, WPARAM w = 0, LPARAM l = 0) const;
  LRESULT send(UINT message, WPARAM w = 0, LPARAM l = 0) const;

 private:
  HWND handle_;
};

inline LPARAM address(const void* data) { return reinterpret_cast<LPARAM>(data); }
