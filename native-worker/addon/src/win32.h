// Owners for what Windows hands out.
#pragma once

#include <windows.h>
#include <ocidl.h>
#include <wrl/client.h>

#include <memory>
#include <string>
#include <utility>

using Microsoft::WRL::ComPtr;

struct HandleCloser {
  void operator()(HANDLE handle) const {
    if (handle != INVALID_HANDLE_VALUE) CloseHandle(handle);
  }
};
using Handle = std::unique_ptr<void, HandleCloser>;

/** Runs a function when its scope ends, for what has no owner of its own. */
template <class Function>
class Finally {
 public:
  explicit Finally(Function function) : function_(std::move(function)) {}
  Finally(const Finally&) = delete;
  ~Finally() { function_(); }

 private:
  Function function_;
};

/** By its length, since a BSTR may hold zeros; a null one is empty. */
inline std::wstring textOf(BSTR text) {
  return text ? std::wstring(text, SysStringLen(text)) : std::wstring();
}

inline std::wstring textOf(const GUID& guid) {
  wchar_t text[39];
  StringFromGUID2(guid, text, ARRAYSIZE(text));
  return text;
}

class Bstr {
 public:
  Bstr() = default;
  Bstr(const Bstr&) = delete;
  ~Bstr() { SysFreeString(text_); }

  BSTR* out() { return &text_; }
  std::wstring text() const { return textOf(text_); }

 private:
  BSTR text_ = nullptr;
};

/** Adds no member, so an array of these is an array of VARIANTs. */
struct Variant : VARIANT {
  Variant() : VARIANT{} {}
  Variant(Variant&& other) noexcept : VARIANT(other) { other.vt = VT_EMPTY; }
  Variant& operator=(Variant&& other) noexcept {
    std::swap<VARIANT>(*this, other);
    return *this;
  }
  ~Variant() { VariantClear(this); }
};
static_assert(sizeof(Variant) == sizeof(VARIANT));

/** The reference counting of a COM object that implements one interface. */
template <class Interface>
class Implements : public Interface {
 public:
  explicit Implements(const IID& alias = __uuidof(Interface)) : alias_(alias) {}
  virtual ~Implements() = default;

  STDMETHODIMP QueryInterface(REFIID iid, void** out) override {
    const bool ours = iid == IID_IUnknown || iid == __uuidof(Interface) || iid == alias_;
    *out = ours ? static_cast<Interface*>(this) : nullptr;
    if (!ours) return E_NOINTERFACE;
    AddRef();
    return S_OK;
  }
  STDMETHODIMP_(ULONG) AddRef() override { return InterlockedIncrement(&references_); }
  STDMETHODIMP_(ULONG) Release() override {
    const ULONG left = InterlockedDecrement(&references_);
    if (left == 0) delete this;
    return left;
  }

 private:
  const IID alias_;
  LONG references_ = 0;
};
