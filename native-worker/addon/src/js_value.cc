#include "js_value.h"

namespace {

constexpr int kMaxDepth = 64;

Value fromObject(const Napi::Object& object, int depth) {
  Record record;
  const Napi::Array names = object.GetPropertyNames();
  for (std::uint32_t at = 0; at < names.Length(); at++) {
    const Napi::Value name = names[at];
    record.push_back({name.ToString(), fromJs(object.Get(name), depth + 1)});
  }
  return record;
}

Value fromArray(const Napi::Array& array, int depth) {
  List list;
  for (std::uint32_t at = 0; at < array.Length(); at++)
    list.push_back(fromJs(array[at], depth + 1));
  return list;
}

Value fromBigInt(const Napi::BigInt& number) {
  bool lossless;
  const std::int64_t value = number.Int64Value(&lossless);
  if (!lossless) throw Napi::RangeError::New(number.Env(), "A bigint must fit in 64 signed bits.");
  return BigInt{value};
}

}  // namespace

Value fromJs(const Napi::Value& value, int depth) {
  if (depth > kMaxDepth) throw Napi::RangeError::New(value.Env(), "A value is nested too deeply.");
  if (value.IsUndefined()) return {};
  if (value.IsNull()) return nullptr;
  if (value.IsBoolean()) return value.As<Napi::Boolean>().Value();
  if (value.IsNumber()) return value.As<Napi::Number>().DoubleValue();
  if (value.IsBigInt()) return fromBigInt(value.As<Napi::BigInt>());
  if (value.IsString()) {
    const std::u16string text = value.As<Napi::String>();
    return std::wstring(text.begin(), text.end());
  }
  if (value.IsBuffer()) {
    const auto bytes = value.As<Napi::Buffer<std::uint8_t>>();
    return Bytes(bytes.Data(), bytes.Data() + bytes.Length());
  }
  if (value.IsArray()) return fromArray(value.As<Napi::Array>(), depth);
  return fromObject(value.ToObject(), depth);
}

Napi::Value toJs(Napi::Env env, const Value& value) {
  using Js = Napi::Value;
  const Match convert{
      [&](std::monostate) -> Js { return env.Undefined(); },
      [&](std::nullptr_t) -> Js { return env.Null(); },
      [&](bool flag) -> Js { return Napi::Boolean::New(env, flag); },
      [&](double number) -> Js { return Napi::Number::New(env, number); },
      [&](BigInt number) -> Js { return Napi::BigInt::New(env, number.value); },
      [&](const std::wstring& text) -> Js {
        return Napi::String::New(env, reinterpret_cast<const char16_t*>(text.data()), text.size());
      },
      [&](const Bytes& bytes) -> Js {
        return Napi::Buffer<std::uint8_t>::Copy(env, bytes.data(), bytes.size());
      },
      [&](const List& list) -> Js {
        Napi::Array array = Napi::Array::New(env, list.size());
        for (std::uint32_t at = 0; at < list.size(); at++) array[at] = toJs(env, list[at]);
        return array;
      },
      [&](const Record& record) -> Js {
        Napi::Object object = Napi::Object::New(env);
        for (const Field& field : record) object[field.name] = toJs(env, field.value);
        return object;
      },
  };
  return std::visit(convert, value.data());
}
