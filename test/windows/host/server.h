// One COM class of the type library: a single object, shared by all clients, which is its own
// factory and connection point.
#pragma once

#include <functional>
#include <map>

#include "wire.h"

#include <olectl.h>

class Server final : public IDispatch,
                     public IClassFactory,
                     public IConnectionPointContainer,
                     public IConnectionPoint {
 public:
  using Handler =
      std::function<HRESULT(const std::wstring& member, DISPPARAMS&, VARIANT*, EXCEPINFO*)>;

  Server(ITypeInfo& coclass, Handler handler) : handler_(std::move(handler)) {
    members_ = implemented(coclass, 0);
    events_ = implemented(coclass, 1);
  }

  static GUID guidOf(ITypeInfo& type) {
    TYPEATTR* attributes;
    type.GetTypeAttr(&attributes);
    const Finally release([&] { type.ReleaseTypeAttr(attributes); });
    return attributes->guid;
  }

  /** Does nothing if this class has no event of that name. */
  void fire(BSTR name, const Items& arguments) {
    DISPID id;
    if (!events_ || FAILED(events_->GetIDsOfNames(&name, 1, &id))) return;
    std::vector<VARIANT> reversed(std::reverse_iterator(arguments.end()),
                                  std::reverse_iterator(arguments.begin()));
    DISPPARAMS parameters{reversed.data(), nullptr, arguments.size, 0};
    for (const auto& [cookie, sink] : std::map(sinks_)) {
      sink->Invoke(id, IID_NULL, 0, DISPATCH_METHOD, &parameters, nullptr, nullptr, nullptr);
    }
  }

  std::size_t sinkCount() const { return sinks_.size(); }

  /** As many programs do, it then leaves its clients to find the type library themselves. */
  bool hidesTypes = false;

  STDMETHODIMP QueryInterface(REFIID iid, void** out) override {
    *out = nullptr;
    if (iid == IID_IUnknown || iid == IID_IDispatch) *out = static_cast<IDispatch*>(this);
    if (iid == IID_IClassFactory) *out = static_cast<IClassFactory*>(this);
    if (events_ && iid == IID_IConnectionPoint) *out = static_cast<IConnectionPoint*>(this);
    if (events_ && iid == IID_IConnectionPointContainer) {
      *out = static_cast<IConnectionPointContainer*>(this);
    }
    return *out ? S_OK : E_NOINTERFACE;
  }
  STDMETHODIMP_(ULONG) AddRef() override { return 2; }
  STDMETHODIMP_(ULONG) Release() override { return 1; }

  STDMETHODIMP CreateInstance(IUnknown*, REFIID iid, void** out) override {
    return QueryInterface(iid, out);
  }
  STDMETHODIMP LockServer(BOOL) override { return S_OK; }

  STDMETHODIMP GetTypeInfoCount(UINT* count) override {
    *count = hidesTypes ? 0 : 1;
    return S_OK;
  }
  STDMETHODIMP GetTypeInfo(UINT, LCID, ITypeInfo** out) override {
    *out = nullptr;
    return hidesTypes ? E_NOTIMPL : members_.CopyTo(out);
  }
  STDMETHODIMP GetIDsOfNames(REFIID, LPOLESTR* names, UINT count, LCID, DISPID* ids) override {
    return members_->GetIDsOfNames(names, count, ids);
  }
  STDMETHODIMP Invoke(DISPID id, REFIID, LCID, WORD, DISPPARAMS* parameters, VARIANT* result,
                      EXCEPINFO* exception, UINT*) override {
    Bstr name;
    if (FAILED(members_->GetDocumentation(id, name.out(), nullptr, nullptr, nullptr))) {
      return DISP_E_MEMBERNOTFOUND;
    }
    return handler_(name.text(), *parameters, result, exception);
  }

  STDMETHODIMP EnumConnectionPoints(IEnumConnectionPoints**) override { return E_NOTIMPL; }
  STDMETHODIMP FindConnectionPoint(REFIID iid, IConnectionPoint** out) override {
    *out = iid == guidOf(*events_.Get()) ? this : nullptr;
    return *out ? S_OK : CONNECT_E_NOCONNECTION;
  }

  STDMETHODIMP GetConnectionInterface(IID* iid) override {
    *iid = guidOf(*events_.Get());
    return S_OK;
  }
  STDMETHODIMP GetConnectionPointContainer(IConnectionPointContainer** out) override {
    *out = this;
    return S_OK;
  }
  STDMETHODIMP Advise(IUnknown* client, DWORD* cookie) override {
    ComPtr<IDispatch> sink;
    if (FAILED(client->QueryInterface(guidOf(*events_.Get()), &sink)))
      return CONNECT_E_CANNOTCONNECT;
    sinks_[*cookie = ++lastCookie_] = sink;
    return S_OK;
  }
  STDMETHODIMP Unadvise(DWORD cookie) override {
    return sinks_.extract(cookie) ? S_OK : CONNECT_E_NOCONNECTION;
  }
  STDMETHODIMP EnumConnections(IEnumConnections**) override { return E_NOTIMPL; }

 private:
  static ComPtr<ITypeInfo> implemented(ITypeInfo& coclass, UINT index) {
    HREFTYPE reference;
    ComPtr<ITypeInfo> type;
    if (SUCCEEDED(coclass.GetRefTypeOfImplType(index, &reference))) {
      coclass.GetRefTypeInfo(reference, &type);
    }
    return type;
  }

  const Handler handler_;
  ComPtr<ITypeInfo> members_, events_;
  std::map<DWORD, ComPtr<IDispatch>> sinks_;
  DWORD lastCookie_ = 0;
};
