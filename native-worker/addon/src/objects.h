#pragma once

#include <unordered_map>

#include "failure.h"

/** The COM objects of one apartment, which JavaScript knows by number. */
class Objects {
 public:
  std::uint32_t add(ComPtr<IUnknown> object) {
    held_.emplace(++lastId_, std::move(object));
    return lastId_;
  }

  template <class Interface>
  ComPtr<Interface> get(const Value& id) const {
    const auto found = held_.find(id.integer<std::uint32_t>());
    if (found == held_.end()) throw Failure{E_HANDLE, L"The object has been released."};
    ComPtr<Interface> wanted;
    check(ComPtr<IUnknown>(found->second).As(&wanted));
    return wanted;
  }

  // Releasing is a call, during which an event may add objects: so leave the table first.
  void release(const Value& id) { const auto leaving = held_.extract(id.integer<std::uint32_t>()); }
  void clear() { const auto leaving = std::exchange(held_, {}); }

  std::size_t size() const { return held_.size(); }

 private:
  std::unordered_map<std::uint32_t, ComPtr<IUnknown>> held_;
  std::uint32_t lastId_ = 0;
};
