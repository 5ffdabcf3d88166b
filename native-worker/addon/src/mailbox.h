#pragma once

#include <napi.h>

#include <condition_variable>
#include <memory>
#include <mutex>

#include "value.h"

/** Carries values from another thread to a JavaScript function, in order and in batches. */
class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  /** Node stays alive while it is open. */
  static std::shared_ptr<Mailbox> open(const Napi::Function& receiver);

  /** Waits while the box is full, which holds back the server whose event this is. */
  void send(Value message);
  /** What is sent from now on is dropped. */
  void close();

 private:
  static constexpr std::size_t kCapacity = 4096;

  void deliver(Napi::Env env, Napi::Function receiver);
  /** Gives whether it had been open. */
  bool shut();

  Napi::ThreadSafeFunction bell_;
  std::mutex mutex_;
  std::condition_variable hasRoom_;
  List waiting_;
  bool open_ = true;
};
