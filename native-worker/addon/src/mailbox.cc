#include "mailbox.h"

#include <utility>

#include "js_value.h"

std::shared_ptr<Mailbox> Mailbox::open(const Napi::Function& receiver) {
  auto mailbox = std::make_shared<Mailbox>();
  // Node may shut down first, and the bell must not be rung after that.
  const auto finalize = [mailbox](Napi::Env) { mailbox->shut(); };
  mailbox->bell_ = Napi::ThreadSafeFunction::New(receiver.Env(), receiver, "COM", 0, 1, finalize);
  return mailbox;
}

void Mailbox::send(Value message) {
  std::unique_lock lock(mutex_);
  hasRoom_.wait(lock, [this] { return !open_ || waiting_.size() < kCapacity; });
  if (!open_) return;
  waiting_.push_back(std::move(message));
  if (waiting_.size() > 1) return;  // The bell has rung for an earlier one.
  const napi_status rung = bell_.NonBlockingCall(
      [self = shared_from_this()](Napi::Env env, Napi::Function to) { self->deliver(env, to); });
  open_ = rung == napi_ok;
}

void Mailbox::close() {
  if (shut()) bell_.Release();
}

void Mailbox::deliver(Napi::Env env, Napi::Function receiver) {
  std::unique_lock lock(mutex_);
  const Value batch = std::exchange(waiting_, {});
  hasRoom_.notify_all();
  lock.unlock();
  receiver.Call({toJs(env, batch)});
}

bool Mailbox::shut() {
  const std::lock_guard lock(mutex_);
  hasRoom_.notify_all();
  return std::exchange(open_, false);
}
