#include "dialog.h"

#include <algorithm>

namespace {

constexpr wchar_t kDialogClass[] = L"#32770";

HWND ownerOf(const Window& window) { return GetWindow(window.handle(), GW_OWNER); }

bool isModalDialog(const Window& window) {
  const HWND handle = window.handle();
  if (!IsWindowVisible(handle) || (window.style() & WS_CHILD) || isMainWindow(window)) return false;
  const bool hasModalFrame = GetWindowLongW(handle, GWL_EXSTYLE) & WS_EX_DLGMODALFRAME;
  if (!window.is(kDialogClass) && !hasModalFrame) return false;
  if (const HWND owner = ownerOf(window)) return !IsWindowEnabled(owner);
  // With no owner it is a message box, unless it is all the main window that the program has.
  const std::vector<Window> others = Window::allOf(window.pid());
  return std::any_of(others.begin(), others.end(), isMainWindow);
}

}  // namespace

/** A main window may be of the dialog class, or have a hidden owner, so its frame counts too. */
bool isMainWindow(const Window& window) {
  if ((window.style() & (WS_CAPTION | WS_CHILD)) != WS_CAPTION) return false;
  if ((window.style() & WS_MINIMIZEBOX) || GetMenu(window.handle())) return true;
  return !ownerOf(window) && !window.is(kDialogClass);
}

Dialog::Dialog(const Value& request)
    : window_(static_cast<HWND>(LongToHandle(request["hwnd"].integer<LONG>()))) {
  const bool isWhole = window_.number().as<double>() == request["hwnd"].as<double>();
  if (!isWhole || !IsWindow(window_.handle())) {
    throw win32Failure(ERROR_INVALID_WINDOW_HANDLE, L"No window has that handle.");
  }
  const List& pids = request["pids"].as<List>();
  const auto ownsIt = [&](const Value& pid) { return pid.integer<DWORD>() == window_.pid(); };
  if (std::none_of(pids.begin(), pids.end(), ownsIt)) {
    throw Failure{E_ACCESSDENIED, L"That window does not belong to the host program."};
  }
  if (isMainWindow(window_)) throw Failure{E_ACCESSDENIED, L"That is the program's main window."};
  if (!isModalDialog(window_)) {
    throw win32Failure(ERROR_INVALID_WINDOW_HANDLE, L"That window is not an open dialog.");
  }
}

std::vector<Window> Dialog::allOf(DWORD pid) {
  std::vector<Window> dialogs;
  for (const Window& window : Window::allOf(pid)) {
    if (isModalDialog(window)) dialogs.push_back(window);
  }
  return dialogs;
}

std::vector<Window> Dialog::controls() const {
  std::vector<Window> controls;
  for (const Window& child : window_.children()) {
    const bool isPartOfCombo = Window(GetParent(child.handle())).is(L"ComboBox");
    if (!isPartOfCombo && child.pid() == window_.pid()) controls.push_back(child);
  }
  return controls;
}

Window Dialog::usableControl(int id) const {
  if (!IsWindowEnabled(window_.handle())) {
    throw Failure{E_INVALIDARG, L"Another dialog is in front of this one."};
  }
  bool exists = false;
  for (const Window& control : controls()) {
    if (control.controlId() != id) continue;
    if (IsWindowVisible(control.handle()) && IsWindowEnabled(control.handle())) return control;
    exists = true;
  }
  const std::wstring name = L"control " + std::to_wstring(id);
  if (exists) throw Failure{E_INVALIDARG, L"The dialog's " + name + L" is disabled or hidden."};
  throw win32Failure(ERROR_CONTROL_ID_NOT_FOUND, L"The dialog has no " + name + L".");
}

void Dialog::notify(const Window& control, WORD what) const {
  // No answer is no failure: the handler may be showing a dialog of its own.
  Window(GetParent(control.handle()))
      .trySend(WM_COMMAND, MAKEWPARAM(control.controlId(), what), address(control.handle()));
}
