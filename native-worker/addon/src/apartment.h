#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "value.h"
#include "win32.h"

/**
 * One STA thread with a message pump. It performs requests in order, and sends `{ id, result }`,
 * `{ id, error }` and `{ event }` in the order that they come about.
 *
 * Nobody joins the thread, since it may be inside a call to a hung server. It shares the
 * ownership of this object, and ends by itself once it is closed and that call has returned.
 */
class Apartment {
 public:
  using Send = std::function<void(Value)>;

  static std::shared_ptr<Apartment> start(Send send);

  void post(Value request);
  /** Requests that have not begun are dropped. */
  void close();

 private:
  void run(const Send& send);
  void serve(const Send& send);
  std::optional<Value> take();
  bool isClosed();

  const Handle wake_{CreateEventW(nullptr, FALSE, FALSE, nullptr)};
  std::mutex mutex_;
  std::deque<Value> requests_;
  bool closed_ = false;
};
