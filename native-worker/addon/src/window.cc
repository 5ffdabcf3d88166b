#include "window.h"

namespace {

BOOL CALLBACK collect(HWND handle, LPARAM found) {
  reinterpret_cast<std::vector<Window>*>(found)->emplace_back(handle);
  return TRUE;
}

}  // namespace

std::vector<Window> Window::allOf(DWORD pid) {
  std::vector<Window> all, owned;
  EnumWindows(collect, address(&all));
  for (const Window& window : all) {
    if (window.pid() == pid) owned.push_back(window);
  }
  return owned;
}

std::vector<Window> Window::children() const {
  std::vector<Window> found;
  EnumChildWindows(handle_, collect, address(&found));
  return found;
}

DWORD Window::pid() const {
  DWORD pid = 0;
  GetWindowThreadProcessId(handle_, &pid);
  return pid;
}

std::wstring Window::className() const {
  wchar_t name[256];
  return std::wstring(name, GetClassNameW(handle_, name, ARRAYSIZE(name)));
}

bool Window::is(const wchar_t* windowClass) const {
  return CompareStringOrdinal(className().c_str(), -1, windowClass, -1, TRUE) == CSTR_EQUAL;
}

std::wstring Window::caption() const {
  wchar_t text[1024];
  return std::wstring(text, InternalGetWindowText(handle_, text, ARRAYSIZE(text)));
}

std::optional<LRESULT> Window::trySend(UINT message, WPARAM w, LPARAM l) const {
  DWORD_PTR result;
  if (!SendMessageTimeoutW(handle_, message, w, l, SMTO_ABORTIFHUNG, kPatienceMs, &result)) {
    return std::nullopt;
  }
  return static_cast<LRESULT>(result);
}

LRESULT Window::send(UINT message, WPARAM w, LPARAM l) const {
  if (const auto result = trySend(message, w, l)) return *result;
  const DWORD error = GetLastError();
  if (!IsWindow(handle_))
    throw win32Failure(ERROR_INVALID_WINDOW_HANDLE, L"The dialog has closed.");
  if (error == ERROR_ACCESS_DENIED) {
    throw Failure{E_ACCESSDENIED, L"The host program runs with more rights than the worker."};
  }
  throw win32Failure(ERROR_TIMEOUT, L"The dialog did not answer within 500 ms.");
}
