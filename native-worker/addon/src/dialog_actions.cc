#include "dialog_actions.h"

#include <algorithm>

#include "dialog.h"

namespace {

constexpr LRESULT kMaxTextChars = 10'000;
constexpr LRESULT kMaxItems = 500;

LONG buttonKind(const Window& control) {
  return control.is(L"Button") ? control.style() & BS_TYPEMASK : -1;
}

bool isCheckable(const Window& control) {
  const LONG kind = buttonKind(control);
  return (kind >= BS_CHECKBOX && kind <= BS_AUTO3STATE) || kind == BS_AUTORADIOBUTTON;
}

std::wstring textIn(const Window& control) {
  // What is read here goes into the log.
  if (control.is(L"Edit") && (control.style() & ES_PASSWORD)) return {};
  std::wstring text(kMaxTextChars + 1, L'\0');
  control.send(WM_GETTEXT, text.size(), address(text.data()));
  return text.c_str();
}

List itemsIn(const Window& combo) {
  List items;
  const LRESULT count = std::min(combo.send(CB_GETCOUNT), kMaxItems);
  for (LRESULT at = 0; at < count; at++) {
    // CB_GETLBTEXT takes no size, so leave room for an item that grows meanwhile.
    std::wstring text(combo.send(CB_GETLBTEXTLEN, at) + kMaxTextChars, L'\0');
    combo.send(CB_GETLBTEXT, at, address(text.data()));
    items.push_back(text.c_str());
  }
  return items;
}

Record readControl(const Window& control, bool answers) {
  Record read{{"hwnd", control.number()},
              {"controlId", control.controlId()},
              {"className", control.className()},
              {"text", answers               ? textIn(control)
                       : control.is(L"Edit") ? L""
                                             : control.caption()},
              {"isVisible", IsWindowVisible(control.handle()) != FALSE},
              {"isEnabled", IsWindowEnabled(control.handle()) != FALSE}};
  if (!answers) return read;
  if (isCheckable(control)) read.push_back({"isChecked", control.send(BM_GETCHECK) == BST_CHECKED});
  if (control.is(L"ComboBox")) read.push_back({"items", itemsIn(control)});
  return read;
}

/** What an automatic button does to itself when clicked. BM_CLICK would need an active dialog. */
void applyCheck(const Window& button) {
  const LONG kind = buttonKind(button);
  if (kind == BS_AUTOCHECKBOX || kind == BS_AUTO3STATE) {
    button.send(BM_SETCHECK, button.send(BM_GETCHECK) != BST_CHECKED);
  }
  if (kind != BS_AUTORADIOBUTTON) return;
  const HWND parent = GetParent(button.handle());
  HWND next = button.handle();
  for (LRESULT left = kMaxItems; left > 0; left--) {
    next = GetNextDlgGroupItem(parent, next, FALSE);
    if (!next || next == button.handle()) break;
    if (buttonKind(Window(next)) == kind) Window(next).send(BM_SETCHECK, BST_UNCHECKED);
  }
  button.send(BM_SETCHECK, BST_CHECKED);
}

void fillCombo(const Dialog& dialog, const Window& combo, const std::wstring& text) {
  const LRESULT item =
      combo.send(CB_FINDSTRINGEXACT, static_cast<WPARAM>(-1), address(text.c_str()));
  if (item != CB_ERR) {
    combo.send(CB_SETCURSEL, item);
    dialog.notify(combo, CBN_SELCHANGE);
  } else if ((combo.style() & CBS_DROPDOWNLIST) == CBS_DROPDOWNLIST) {
    throw Failure{E_INVALIDARG, L"The list has no such item, and takes no other text."};
  } else {
    combo.send(CB_SETCURSEL, static_cast<WPARAM>(-1));
    combo.send(WM_SETTEXT, 0, address(text.c_str()));
    dialog.notify(combo, CBN_EDITCHANGE);
  }
}

}  // namespace

Value findDialogs(const Value& request) {
  List handles;
  for (const Value& pid : request["pids"].as<List>()) {
    for (const Window& found : Dialog::allOf(pid.integer<DWORD>()))
      handles.push_back(found.number());
  }
  return handles;
}

Value readDialog(const Value& request) {
  const Dialog dialog(request);
  const bool answers = dialog.window().trySend(WM_NULL).has_value();
  List controls;
  for (const Window& control : dialog.controls()) controls.push_back(readControl(control, answers));
  return Record{{"hwnd", dialog.window().number()},
                {"title", dialog.window().caption()},
                {"isHung", !answers},
                {"controls", std::move(controls)}};
}

Value clickControl(const Value& request) {
  const Dialog dialog(request);
  const Window button = dialog.usableControl(request["controlId"].integer<int>());
  if (button.is(L"Edit") || button.is(L"ComboBox") || button.is(L"Static")) {
    throw Failure{E_INVALIDARG, L"That control is not a button."};
  }
  dialog.window().send(WM_NULL);  // So that a hung dialog does not get the click when it wakes.
  applyCheck(button);
  dialog.notify(button, BN_CLICKED);
  return {};
}

Value fillControl(const Value& request) {
  const Dialog dialog(request);
  const Window field = dialog.usableControl(request["controlId"].integer<int>());
  const bool isCombo = field.is(L"ComboBox");
  if (!isCombo && (!field.is(L"Edit") || (field.style() & ES_READONLY))) {
    throw Failure{E_INVALIDARG, L"That control takes no text."};
  }
  dialog.window().send(WM_NULL);
  const std::wstring previous = textIn(field);
  const std::wstring& text = request["text"].text();
  if (isCombo) fillCombo(dialog, field, text);
  else field.send(WM_SETTEXT, 0, address(text.c_str()));
  return previous;
}

Value closeDialog(const Value& request) {
  const Dialog dialog(request);
  dialog.window().send(WM_NULL);
  if (!PostMessageW(dialog.window().handle(), WM_CLOSE, 0, 0)) throw win32Failure(GetLastError());
  return {};
}
