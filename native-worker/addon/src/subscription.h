#pragma once

#include <functional>

#include "failure.h"

/** A sink on one dispinterface connection point, for as long as this lives. */
class Subscription {
 public:
  /** The arguments are in the order of the event's declaration, and are only lent. */
  using Listener = std::function<void(DISPID, const std::vector<const VARIANT*>&)>;

  Subscription(IConnectionPointContainer& source, const IID& events, Listener listener);
  Subscription(const Subscription&) = delete;
  ~Subscription() { point_->Unadvise(cookie_); }

 private:
  ComPtr<IConnectionPoint> point_;
  DWORD cookie_ = 0;
};
