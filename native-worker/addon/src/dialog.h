#pragma once

#include "window.h"

bool isMainWindow(const Window& window);

/**
 * A modal dialog of the host program. Every action on a window needs one of these, and none can be
 * made for a stale handle, another process's window or the program's main window.
 */
class Dialog {
 public:
  /** From `{ pids, hwnd }`, where `pids` are the host program's processes. */
  explicit Dialog(const Value& request);
  static std::vector<Window> allOf(DWORD pid);

  const Window& window() const { return window_; }
  std::vector<Window> controls() const;
  /** Refuses what a person could not use either. */
  Window usableControl(int id) const;
  /** Tells the dialog what happened to a control, as the control itself would. */
  void notify(const Window& control, WORD what) const;

 private:
  Window window_;
};
