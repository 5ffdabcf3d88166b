// A server that is busy refuses calls without running them. They are repeated for a while.
#pragma once

#include "win32.h"

constexpr DWORD kBusyPauseMs = 100;
constexpr DWORD kBusyLimitMs = 10'000;

class BusyFilter final : public Implements<IMessageFilter> {
 public:
  /** Events are welcome at any time, even while a call of ours is waiting. */
  STDMETHODIMP_(DWORD) HandleInComingCall(DWORD, HTASK, DWORD, LPINTERFACEINFO) override {
    return SERVERCALL_ISHANDLED;
  }
  STDMETHODIMP_(DWORD) RetryRejectedCall(HTASK, DWORD waitedMs, DWORD) override {
    return waitedMs < kBusyLimitMs ? kBusyPauseMs : static_cast<DWORD>(-1);
  }
  STDMETHODIMP_(DWORD) MessagePending(HTASK, DWORD, DWORD) override {
    return PENDINGMSG_WAITDEFPROCESS;
  }
};

/** For a refusal that reaches the caller without the filter being asked, as all do under Wine. */
template <class Call>
HRESULT whileBusy(Call call) {
  const ULONGLONG deadline = GetTickCount64() + kBusyLimitMs;
  for (;;) {
    const HRESULT code = call();
    const bool refused =
        code == RPC_E_CALL_REJECTED || code == RPC_E_SERVERCALL_RETRYLATER || code == RPC_E_RETRY;
    if (!refused || GetTickCount64() >= deadline) return code;
    // The server may be busy sending us an event, so wait in a way that lets it in.
    const Handle never(CreateEventW(nullptr, TRUE, FALSE, nullptr));
    HANDLE handle = never.get();
    DWORD signalled;
    CoWaitForMultipleHandles(0, kBusyPauseMs, 1, &handle, &signalled);
  }
}
