// The stand-in host program: an out-of-process COM server with a main window and real dialogs.
// It passes each call to the relay in the test's process, and does what the relay orders.
#include "form.h"
#include "server.h"

#include <winternl.h>

#include <cstdio>
#include <deque>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

namespace {

constexpr UINT kWake = WM_APP;
constexpr wchar_t kRunningMark[] = L"C:\\stand-in-is-running";

SOCKET relay;
HWND mainWindow;
std::list<Server> servers;
std::mutex inboxMutex;
/** Each is [name, id, ...]: an order, or the reply to the call with that id. */
std::deque<Variant> inbox;
bool firing = false;

/** Refuses calls, as a program does while it is busy. */
struct Refuser final : Implements<IMessageFilter> {
  LONG left = 0;
  STDMETHODIMP_(DWORD) HandleInComingCall(DWORD, HTASK, DWORD, LPINTERFACEINFO) override {
    return left > 0 && left-- ? SERVERCALL_REJECTED : SERVERCALL_ISHANDLED;
  }
  STDMETHODIMP_(DWORD) RetryRejectedCall(HTASK, DWORD, DWORD) override { return -1; }
  STDMETHODIMP_(DWORD) MessagePending(HTASK, DWORD, DWORD) override {
    return PENDINGMSG_WAITDEFPROCESS;
  }
}* const refuser = new Refuser;

void wake() { PostMessageW(mainWindow, kWake, 0, 0); }

bool isReply(const Variant& message) { return textOf(Items(message)[0].bstrVal) == L"reply"; }

/** The next order or the reply to `call`, whichever came first. Orders wait for an event to land.
 */
std::optional<Variant> next(LONG call) {
  const std::lock_guard lock(inboxMutex);
  for (auto at = inbox.begin(); at != inbox.end(); ++at) {
    if (isReply(*at) ? Items(*at)[1].lVal != call : firing) continue;
    Variant found = std::move(*at);
    inbox.erase(at);
    return found;
  }
  return std::nullopt;
}

/** GetProcessHandleCount gives 0 under Wine, so count them in the list of all handles. */
LONG handleCountOf(ULONG pid) {
  std::vector<char> buffer(8 << 20);
  NtQuerySystemInformation(SystemHandleInformation, buffer.data(), buffer.size(), nullptr);
  const auto* all = reinterpret_cast<SYSTEM_HANDLE_INFORMATION*>(buffer.data());
  const SYSTEM_HANDLE_ENTRY* entries = all->Handle;
  LONG count = 0;
  for (ULONG at = 0; at < all->Count; at++) count += entries[at].OwnerPid == pid;
  return count;
}

void obey(const Items& order) {
  const std::wstring name = textOf(order[0].bstrVal);
  Message done;
  done.add(L"done").add(order[1].lVal);
  if (name == L"fire") {
    firing = true;
    for (Server& server : servers) server.fire(order[2].bstrVal, Items(order[3]));
    firing = false;
  } else if (name == L"form") {
    wake();
    Form{order[2].bstrVal, Items(order[3]), done}.show(mainWindow);
  } else if (name == L"messageBox") {
    wake();
    done.add(MessageBoxW(order[5].lVal ? mainWindow : nullptr, order[3].bstrVal, order[2].bstrVal,
                         order[4].lVal));
  } else if (name == L"hang") {
    done.send(relay);
    return Sleep(INFINITE);
  } else if (name == L"refuse") {
    done.add(std::exchange(refuser->left, order[2].lVal));
  } else if (name == L"hideTypes") {
    for (Server& server : servers) server.hidesTypes = order[2].lVal;
  } else if (name == L"countSinks") {
    for (Server& server : servers) done.add(static_cast<LONG>(server.sinkCount()));
  } else if (name == L"countHandles") {
    done.add(handleCountOf(order[2].lVal));
  }
  done.send(relay);
}

/** Goes on with windows, orders and other calls meanwhile, as a program that runs scripts does. */
Variant awaitReply(LONG call) {
  const Finally resumeOuterWait(wake);
  for (;;) {
    while (auto message = next(call)) {
      if (isReply(*message)) return std::move(*message);
      obey(Items(*message));
    }
    MSG message;
    if (!GetMessageW(&message, nullptr, 0, 0)) ExitProcess(0);
    if (message.message != kWake) DispatchMessageW(&message);
  }
}

/** The reply is ["reply", id, HRESULT, the result or the error's text, the by-ref output]. */
HRESULT relayCall(const std::wstring& member, DISPPARAMS& given, VARIANT* result,
                  EXCEPINFO* raised) {
  static LONG lastCall = 0;
  const LONG id = ++lastCall;
  Message call;
  call.add(L"call").add(id).add(member);
  for (UINT at = given.cArgs; at-- > 0;) call.add(given.rgvarg[at]);
  call.send(relay);

  const Variant message = awaitReply(id);
  const Items reply(message);
  if (FAILED(reply[2].lVal)) {
    *raised = {};
    raised->scode = reply[2].lVal;
    raised->bstrSource = SysAllocString(L"StandIn");
    raised->bstrDescription = SysAllocString(reply[3].bstrVal);
    return DISP_E_EXCEPTION;
  }
  if (result) VariantCopy(result, &reply[3]);
  if (reply[4].vt == VT_EMPTY) return S_OK;
  const VARIANT& out = given.rgvarg[0];
  if (out.vt == (VT_BYREF | VT_VARIANT)) return VariantCopy(out.pvarVal, &reply[4]);
  if (out.vt != (VT_BYREF | reply[4].vt)) return DISP_E_TYPEMISMATCH;
  if (reply[4].vt == VT_I4) *out.plVal = reply[4].lVal;
  else *out.pbstrVal = SysAllocString(reply[4].bstrVal);
  return S_OK;
}

LRESULT CALLBACK handle(HWND window, UINT message, WPARAM w, LPARAM l) {
  if (message == WM_DESTROY) PostQuitMessage(0);
  if (message != kWake) return DefWindowProcW(window, message, w, l);
  while (const auto order = next(0)) obey(Items(*order));
  return 0;
}

void showMainWindow() {
  WNDCLASSW windowClass{};
  windowClass.lpfnWndProc = handle;
  windowClass.lpszClassName = L"StandInMain";
  RegisterClassW(&windowClass);
  mainWindow = CreateWindowW(L"StandInMain", L"Stand-in host", WS_OVERLAPPEDWINDOW | WS_VISIBLE, 0,
                             0, 300, 200, nullptr, nullptr, nullptr, nullptr);
}

/** The relay's port is in a file beside the program, since COM may be the one to start it. */
void connectToRelay(const std::wstring& program) {
  unsigned short port = 0;
  FILE* file = _wfopen((program + L".port").c_str(), L"r");
  fscanf(file, "%hu", &port);
  fclose(file);

  WSADATA unused;
  WSAStartup(MAKEWORD(2, 2), &unused);
  sockaddr_in address{AF_INET, htons(port), {}, {}};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  relay = socket(AF_INET, SOCK_STREAM, 0);
  const BOOL on = TRUE;
  setsockopt(relay, IPPROTO_TCP, TCP_NODELAY, reinterpret_cast<const char*>(&on), sizeof on);
  connect(relay, reinterpret_cast<sockaddr*>(&address), sizeof address);
  Message().add(L"hello").add(GetCurrentProcessId()).add(HandleToLong(mainWindow)).send(relay);

  std::thread([] {
    for (;;) {
      Variant message = receive(relay);
      const std::lock_guard lock(inboxMutex);
      inbox.push_back(std::move(message));
      if (inbox.size() < 100) wake();  // A queue of window messages has a limit.
    }
  }).detach();
}

/** Wine goes on offering the classes of a server that was killed, until its RpcSs starts afresh. */
void forgetKilledServer() {
  const SC_HANDLE manager = OpenSCManagerW(nullptr, nullptr, SC_MANAGER_CONNECT);
  const SC_HANDLE service = OpenServiceW(manager, L"RpcSs", SERVICE_STOP | SERVICE_QUERY_STATUS);
  SERVICE_STATUS status;
  ControlService(service, SERVICE_CONTROL_STOP, &status);
  while (QueryServiceStatus(service, &status) && status.dwCurrentState != SERVICE_STOPPED)
    Sleep(10);
  CloseServiceHandle(service);
  CloseServiceHandle(manager);
}

std::vector<DWORD> offerClasses(ITypeLib& library) {
  if (!CreateDirectoryW(kRunningMark, nullptr)) forgetKilledServer();
  std::vector<DWORD> cookies;
  for (UINT at = 0; at < library.GetTypeInfoCount(); at++) {
    TYPEKIND kind;
    ComPtr<ITypeInfo> type;
    library.GetTypeInfoType(at, &kind);
    if (kind != TKIND_COCLASS) continue;
    library.GetTypeInfo(at, &type);
    IClassFactory* factory = &servers.emplace_back(*type.Get(), relayCall);
    CoRegisterClassObject(Server::guidOf(*type.Get()), factory, CLSCTX_LOCAL_SERVER,
                          REGCLS_MULTIPLEUSE, &cookies.emplace_back());
  }
  return cookies;
}

}  // namespace

int WINAPI wWinMain(HINSTANCE, HINSTANCE, PWSTR arguments, int) {
  wchar_t program[MAX_PATH];
  GetModuleFileNameW(nullptr, program, ARRAYSIZE(program));
  CoInitialize(nullptr);
  const bool registering = wcsstr(arguments, L"/register");
  ComPtr<ITypeLib> library;
  if (FAILED(LoadTypeLibEx(program, registering ? REGKIND_REGISTER : REGKIND_NONE, &library)))
    return 1;
  if (registering) return 0;

  CoRegisterMessageFilter(refuser, nullptr);
  // With /windows-only it is some other program, whose windows are not to be touched.
  const bool serves = !wcsstr(arguments, L"/windows-only");
  const auto cookies = serves ? offerClasses(*library.Get()) : std::vector<DWORD>();
  showMainWindow();
  connectToRelay(program);
  for (MSG message; GetMessageW(&message, nullptr, 0, 0) > 0;) DispatchMessageW(&message);
  for (const DWORD cookie : cookies) CoRevokeClassObject(cookie);
  if (serves) RemoveDirectoryW(kRunningMark);
  Message().add(L"goodbye").send(relay);
  TerminateProcess(GetCurrentProcess(), 0);
  return 0;
}
