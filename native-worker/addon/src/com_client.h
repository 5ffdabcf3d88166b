#pragma once

#include <map>

#include "objects.h"
#include "subscription.h"

/** All that JavaScript can ask of COM. It is made, used and destroyed on one apartment's thread. */
class ComClient {
 public:
  using Emit = std::function<void(Record)>;

  explicit ComClient(Emit emit) : emit_(std::move(emit)) {}
  ~ComClient();

  /** `request.operation` names one of the private functions, and the rest is its arguments. */
  Value perform(const Value& request);

 private:
  Value create(const Value& request);
  Value invoke(const Value& request);
  Value items(const Value& request);
  Value describe(const Value& request);
  Value advise(const Value& request);
  Value lend(const Value& request);
  Value borrow(const Value& request);
  Value release(const Value& request);
  Value count(const Value& request);

  const Emit emit_;
  Objects objects_;
  std::multimap<std::uint32_t, Subscription> subscriptions_;
  /** A server may keep a sink that it could not be told to drop. This tells the sink we are gone.
   */
  std::shared_ptr<ComClient*> self_ = std::make_shared<ComClient*>(this);
};
