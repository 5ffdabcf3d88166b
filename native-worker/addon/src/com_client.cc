#include "com_client.h"

#include "busy_filter.h"
#include "dispatch.h"
#include "type_info.h"
#include "variant.h"

namespace {

GUID guidOf(const Value& text) {
  GUID guid;
  check(IIDFromString(text.text().c_str(), &guid));
  return guid;
}

ComPtr<IGlobalInterfaceTable> globalTable() {
  ComPtr<IGlobalInterfaceTable> table;
  check(CoCreateInstance(CLSID_StdGlobalInterfaceTable, nullptr, CLSCTX_INPROC_SERVER,
                         IID_PPV_ARGS(table.GetAddressOf())));
  return table;
}

}  // namespace

ComClient::~ComClient() {
  self_.reset();
  subscriptions_.clear();
  objects_.clear();
}

Value ComClient::perform(const Value& request) {
  static const std::map<std::wstring, Value (ComClient::*)(const Value&)> operations{
      {L"create", &ComClient::create}, {L"invoke", &ComClient::invoke},
      {L"items", &ComClient::items},   {L"describe", &ComClient::describe},
      {L"advise", &ComClient::advise}, {L"lend", &ComClient::lend},
      {L"borrow", &ComClient::borrow}, {L"release", &ComClient::release},
      {L"count", &ComClient::count},
  };
  return (this->*operations.at(request["operation"].text()))(request);
}

/** With `preferRunning`, an object that a running program has published is taken first. */
Value ComClient::create(const Value& request) {
  const std::wstring& name = request["name"].text();
  CLSID clsid;
  check(name[0] == L'{' ? CLSIDFromString(name.c_str(), &clsid)
                        : CLSIDFromProgID(name.c_str(), &clsid));
  ComPtr<IUnknown> object;
  if (request["preferRunning"].as<bool>()) GetActiveObject(clsid, nullptr, &object);
  if (!object) {
    const DWORD here = CLSCTX_INPROC_SERVER | CLSCTX_LOCAL_SERVER;
    check(whileBusy([&] {
      return CoCreateInstance(clsid, nullptr, here, IID_PPV_ARGS(object.GetAddressOf()));
    }));
  }
  // Asked for now, since a server that is busy or gone later would only say that it has none.
  ComPtr<IDispatch> dispatch;
  if (SUCCEEDED(object.As(&dispatch))) object = dispatch;
  return Record{{"object", objects_.add(object)}, {"clsid", textOf(clsid)}};
}

Value ComClient::invoke(const Value& request) {
  const auto object = objects_.get<IDispatch>(request["object"]);
  return ::invoke(*object.Get(), request["member"], request["flags"].integer<WORD>(),
                  request["arguments"].as<List>(), objects_);
}

Value ComClient::items(const Value& request) {
  const auto collection = objects_.get<IDispatch>(request["object"]);
  return itemsOf(*collection.Get(), request["limit"].integer<std::size_t>(), objects_);
}

Value ComClient::describe(const Value& request) {
  const CLSID clsid = request["clsid"].maybe<std::wstring>() ? guidOf(request["clsid"]) : GUID_NULL;
  return ::describe(objects_.get<IUnknown>(request["object"]), clsid, request["library"].text());
}

/** Events go on until the object is released. */
Value ComClient::advise(const Value& request) {
  const auto id = request["object"].integer<std::uint32_t>();
  const auto source = objects_.get<IConnectionPointContainer>(id);
  const Subscription::Listener forward = [weak = std::weak_ptr(self_), id, iid = request["iid"]](
                                             DISPID dispid, const auto& variants) {
    const auto self = weak.lock();
    if (!self) return;
    List arguments;
    for (const VARIANT* one : variants) arguments.push_back(fromVariant(*one, (*self)->objects_));
    (*self)->emit_(
        {{"object", id}, {"iid", iid}, {"dispid", dispid}, {"arguments", std::move(arguments)}});
  };
  subscriptions_.emplace(std::piecewise_construct, std::forward_as_tuple(id),
                         std::forward_as_tuple(*source.Get(), guidOf(request["iid"]), forward));
  return {};
}

/** Gives a ticket with which another apartment can `borrow` the object, once. */
Value ComClient::lend(const Value& request) {
  const auto object = objects_.get<IDispatch>(request["object"]);
  DWORD ticket;
  check(globalTable()->RegisterInterfaceInGlobal(object.Get(), IID_IDispatch, &ticket));
  return ticket;
}

Value ComClient::borrow(const Value& request) {
  const auto ticket = request["ticket"].integer<DWORD>();
  const auto table = globalTable();
  const Finally revoke([&] { table->RevokeInterfaceFromGlobal(ticket); });
  ComPtr<IDispatch> object;
  check(table->GetInterfaceFromGlobal(ticket, IID_PPV_ARGS(object.GetAddressOf())));
  return objects_.add(object);
}

Value ComClient::release(const Value& request) {
  subscriptions_.erase(request["object"].integer<std::uint32_t>());
  objects_.release(request["object"]);
  return {};
}

Value ComClient::count(const Value&) { return objects_.size(); }
