// A real modal dialog, from a list of controls: each is [class, id, text, style, items].
#pragma once

#include "wire.h"

struct Form {
  BSTR title;
  Items controls;
  /** Gets the id of the button that closed it, and then each control's text. */
  Message& answer;

  void show(HWND owner) {
    struct alignas(4) {
      DLGTEMPLATE dialog{
          WS_POPUP | WS_CAPTION | WS_SYSMENU | DS_MODALFRAME, 0, 0, 10, 10, 160, 200};
      WORD menuClassAndTitle[3]{};
    } layout;
    DialogBoxIndirectParamW(nullptr, &layout.dialog, owner, handle, reinterpret_cast<LPARAM>(this));
  }

 private:
  static INT_PTR CALLBACK handle(HWND dialog, UINT message, WPARAM w, LPARAM l) {
    if (message == WM_INITDIALOG) {
      SetWindowLongPtrW(dialog, DWLP_USER, l);
      reinterpret_cast<Form*>(l)->create(dialog);
    }
    const bool closes = message == WM_COMMAND && HIWORD(w) == BN_CLICKED && LOWORD(w) <= IDNO;
    if (closes)
      reinterpret_cast<Form*>(GetWindowLongPtrW(dialog, DWLP_USER))->close(dialog, LOWORD(w));
    return closes;
  }

  void create(HWND dialog) const {
    SetWindowTextW(dialog, title);
    int top = 0;
    for (const VARIANT& described : controls) {
      const Items part(described);
      const HWND control = CreateWindowW(
          part[0].bstrVal, part[2].bstrVal, WS_CHILD | WS_VISIBLE | part[3].lVal, 8, top += 22, 280,
          20, dialog, reinterpret_cast<HMENU>(INT_PTR{part[1].lVal}), nullptr, nullptr);
      for (const VARIANT& item : Items(part[4])) {
        SendMessageW(control, CB_ADDSTRING, 0, reinterpret_cast<LPARAM>(item.bstrVal));
      }
      if (Items(part[4]).size > 0) SendMessageW(control, CB_SETCURSEL, 0, 0);
    }
  }

  void close(HWND dialog, LONG button) {
    answer.add(button);
    for (HWND at = GetWindow(dialog, GW_CHILD); at; at = GetWindow(at, GW_HWNDNEXT)) {
      wchar_t text[1024];
      answer.add(std::wstring(text, GetWindowTextW(at, text, ARRAYSIZE(text))));
    }
    EndDialog(dialog, button);
  }
};
