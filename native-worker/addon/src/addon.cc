// What JavaScript sees. ../native.ts declares the same, with types.
#include "apartment.h"
#include "dialog_actions.h"
#include "failure.h"
#include "js_value.h"
#include "mailbox.h"
#include "system.h"
#include "version.h"

namespace {

/** `new Apartment(receiver)`, with `post(request)` and `close()`. */
class JsApartment : public Napi::ObjectWrap<JsApartment> {
 public:
  static Napi::Function define(Napi::Env env) {
    return DefineClass(
        env, "Apartment",
        {InstanceMethod("post", &JsApartment::post), InstanceMethod("close", &JsApartment::close)});
  }

  explicit JsApartment(const Napi::CallbackInfo& call)
      : ObjectWrap(call),
        mailbox_(Mailbox::open(call[0].As<Napi::Function>())),
        apartment_(Apartment::start([to = mailbox_](auto sent) { to->send(std::move(sent)); })) {}

  ~JsApartment() override { apartment_->close(); }

 private:
  void post(const Napi::CallbackInfo& call) { apartment_->post(fromJs(call[0].ToObject())); }

  void close(const Napi::CallbackInfo&) {
    apartment_->close();
    mailbox_->close();
  }

  const std::shared_ptr<Mailbox> mailbox_;
  const std::shared_ptr<Apartment> apartment_;
};

using Task = Value (*)(const Value& request);

/** Runs a task on Node's thread pool, and resolves to its outcome. */
class PooledTask final : public Napi::AsyncWorker {
 public:
  static Napi::Function define(Napi::Env env, Task task) {
    return Napi::Function::New(env, [task](const Napi::CallbackInfo& call) -> Napi::Value {
      auto* worker = new PooledTask(call.Env(), task, fromJs(call[0]));  // It deletes itself.
      worker->Queue();
      return worker->deferred_.Promise();
    });
  }

 private:
  PooledTask(Napi::Env env, Task task, Value request)
      : AsyncWorker(env), deferred_(env), task_(task), request_(std::move(request)) {}

  void Execute() override {
    outcome_ = outcomeOf([this] { return task_(request_); });
  }
  void OnOK() override { deferred_.Resolve(toJs(Env(), outcome_)); }

  const Napi::Promise::Deferred deferred_;
  const Task task_;
  const Value request_;
  Value outcome_;
};

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["abi"] = Napi::String::New(env, kAbi);
  exports["buildTime"] = Napi::String::New(env, kBuildTime);
  exports["Apartment"] = JsApartment::define(env);
  const std::pair<const char*, Task> tasks[] = {
      {"readClassKey", readClassKey},   {"findProcesses", findProcesses},
      {"waitUntilIdle", waitUntilIdle}, {"findDialogs", findDialogs},
      {"readDialog", readDialog},       {"clickControl", clickControl},
      {"fillControl", fillControl},     {"closeDialog", closeDialog},
      {"askToExit", askToExit},
  };
  for (const auto& [name, task] : tasks) exports[name] = PooledTask::define(env, task);
  return exports;
}

}  // namespace

NODE_API_MODULE(scopebus, initialize)
