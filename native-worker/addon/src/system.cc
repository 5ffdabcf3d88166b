#include "system.h"

#include "dialog.h"

// After windows.h, which it needs.
#include <tlhelp32.h>

namespace {

DWORD sessionOf(DWORD pid) {
  DWORD session;
  return ProcessIdToSessionId(pid, &session) ? session : MAXDWORD;
}

}  // namespace

Value readClassKey(const Value& request) {
  const REGSAM view = request["bits"].integer<int>() == 32 ? KEY_WOW64_32KEY : KEY_WOW64_64KEY;
  HKEY key;
  LSTATUS status =
      RegOpenKeyExW(HKEY_CLASSES_ROOT, request["key"].text().c_str(), 0, KEY_READ | view, &key);
  if (status == ERROR_FILE_NOT_FOUND) return {};
  if (status != ERROR_SUCCESS) throw win32Failure(status);
  const Finally close([&] { RegCloseKey(key); });

  wchar_t text[4096];
  DWORD size = sizeof text;
  status = RegGetValueW(key, nullptr, nullptr, RRF_RT_REG_SZ, nullptr, text, &size);
  if (status == ERROR_FILE_NOT_FOUND) return {};
  if (status != ERROR_SUCCESS) throw win32Failure(status);
  return text;
}

Value findProcesses(const Value& request) {
  const Handle snapshot(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  if (snapshot.get() == INVALID_HANDLE_VALUE) throw win32Failure(GetLastError());

  const wchar_t* name = request["name"].text().c_str();
  PROCESSENTRY32W process{};
  process.dwSize = sizeof process;
  List pids;
  for (BOOL more = Process32FirstW(snapshot.get(), &process); more;
       more = Process32NextW(snapshot.get(), &process)) {
    if (CompareStringOrdinal(process.szExeFile, -1, name, -1, TRUE) != CSTR_EQUAL) continue;
    const DWORD pid = process.th32ProcessID;
    if (sessionOf(pid) == sessionOf(GetCurrentProcessId())) pids.push_back(pid);
  }
  return pids;
}

Value waitUntilIdle(const Value& request) {
  const DWORD access = PROCESS_QUERY_INFORMATION | SYNCHRONIZE;
  const Handle process(OpenProcess(access, FALSE, request["pid"].integer<DWORD>()));
  if (!process) throw win32Failure(GetLastError());
  // It fails at once for a console program, which has no such moment to wait for.
  return WaitForInputIdle(process.get(), request["timeoutMs"].integer<DWORD>()) != WAIT_TIMEOUT;
}

Value askToExit(const Value& request) {
  for (const Window& window : Window::allOf(request["pid"].integer<DWORD>())) {
    if (isMainWindow(window) && IsWindowVisible(window.handle())) {
      PostMessageW(window.handle(), WM_CLOSE, 0, 0);
    }
  }
  return {};
}
