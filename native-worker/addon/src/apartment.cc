#include "apartment.h"

#include <thread>

#include "busy_filter.h"
#include "com_client.h"

namespace {

void pumpMessages() {
  MSG message;
  // A server that floods us with events must not keep requests waiting.
  for (int left = 64; left > 0 && PeekMessageW(&message, nullptr, 0, 0, PM_REMOVE); left--) {
    TranslateMessage(&message);
    DispatchMessageW(&message);
  }
}

}  // namespace

std::shared_ptr<Apartment> Apartment::start(Send send) {
  auto apartment = std::make_shared<Apartment>();
  std::thread([apartment, send = std::move(send)] { apartment->run(send); }).detach();
  return apartment;
}

void Apartment::post(Value request) {
  const std::lock_guard lock(mutex_);
  requests_.push_back(std::move(request));
  SetEvent(wake_.get());
}

void Apartment::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  requests_.clear();
  SetEvent(wake_.get());
}

void Apartment::run(const Send& send) {
  // If this fails, so does each request, with COM's own reason.
  const bool entered = SUCCEEDED(CoInitializeEx(nullptr, COINIT_APARTMENTTHREADED));
  const Finally leave([&] {
    if (entered) CoUninitialize();
  });
  CoRegisterMessageFilter(ComPtr<IMessageFilter>(new BusyFilter).Get(), nullptr);
  const Finally unfilter([] { CoRegisterMessageFilter(nullptr, nullptr); });
  serve(send);
}

void Apartment::serve(const Send& send) {
  ComClient client([&](Record event) { send(Record{{"event", std::move(event)}}); });
  HANDLE wake = wake_.get();
  while (!isClosed()) {
    if (const auto request = take()) {
      Record outcome = outcomeOf([&] { return client.perform(*request); });
      outcome.push_back({"id", (*request)["id"]});
      send(std::move(outcome));
    } else {
      MsgWaitForMultipleObjectsEx(1, &wake, INFINITE, QS_ALLINPUT, MWMO_INPUTAVAILABLE);
    }
    pumpMessages();
  }
}

std::optional<Value> Apartment::take() {
  const std::lock_guard lock(mutex_);
  if (requests_.empty()) return std::nullopt;
  Value request = std::move(requests_.front());
  requests_.pop_front();
  return request;
}

bool Apartment::isClosed() {
  const std::lock_guard lock(mutex_);
  return closed_;
}
