#include "subscription.h"

namespace {

std::vector<const VARIANT*> inDeclaredOrder(const DISPPARAMS& given) {
  static const VARIANT missing{};
  std::vector<const VARIANT*> ordered(given.cArgs, &missing);
  for (UINT at = 0; at < given.cArgs; at++) {
    // A named argument's DISPID is its position. The others come last first.
    const UINT position = at < given.cNamedArgs ? static_cast<UINT>(given.rgdispidNamedArgs[at])
                                                : given.cArgs - 1 - at;
    if (position < given.cArgs) ordered[position] = &given.rgvarg[at];
  }
  return ordered;
}

/** A dispinterface is IDispatch under another id, so this one class serves for all of them. */
class Sink final : public Implements<IDispatch> {
 public:
  Sink(const IID& events, Subscription::Listener listener)
      : Implements(events), listener_(std::move(listener)) {}

  STDMETHODIMP GetTypeInfoCount(UINT* count) override {
    *count = 0;
    return S_OK;
  }
  STDMETHODIMP GetTypeInfo(UINT, LCID, ITypeInfo**) override { return E_NOTIMPL; }
  STDMETHODIMP GetIDsOfNames(REFIID, LPOLESTR*, UINT, LCID, DISPID*) override { return E_NOTIMPL; }

  STDMETHODIMP Invoke(DISPID id, REFIID, LCID, WORD, DISPPARAMS* given, VARIANT*, EXCEPINFO*,
                      UINT*) override {
    try {
      listener_(id, inDeclaredOrder(given ? *given : DISPPARAMS{}));
      return S_OK;
    } catch (...) {
      return E_FAIL;  // No exception may cross into COM.
    }
  }

 private:
  const Subscription::Listener listener_;
};

}  // namespace

Subscription::Subscription(IConnectionPointContainer& source, const IID& events,
                           Listener listener) {
  check(source.FindConnectionPoint(events, &point_));
  const ComPtr<IDispatch> sink(new Sink(events, std::move(listener)));
  check(point_->Advise(sink.Get(), &cookie_));
}
