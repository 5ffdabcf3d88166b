// Plain data that may cross threads, as neither a JavaScript value nor a VARIANT may.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

class Value;
struct Field;
using List = std::vector<Value>;
using Record = std::vector<Field>;
using Bytes = std::vector<std::uint8_t>;

struct BigInt {
  std::int64_t value;
};

class Value {
 public:
  using Data = std::variant<std::monostate, std::nullptr_t, bool, double, BigInt, std::wstring,
                            Bytes, List, Record>;

  Value() = default;
  Value(std::nullptr_t) : data_(nullptr) {}
  Value(bool flag) : data_(flag) {}
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  Value(Number number) : data_(static_cast<double>(number)) {}
  Value(BigInt number) : data_(number) {}
  Value(const wchar_t* text) : data_(std::wstring(text)) {}
  Value(std::wstring text) : data_(std::move(text)) {}
  Value(Bytes bytes) : data_(std::move(bytes)) {}
  Value(List list) : data_(std::move(list)) {}
  Value(Record record);

  const Data& data() const { return data_; }

  template <class T>
  const T* maybe() const {
    return std::get_if<T>(&data_);
  }

  template <class T>
  const T& as() const {
    if (const T* found = maybe<T>()) return *found;
    throw std::invalid_argument("An argument has the wrong type.");
  }

  template <class Integer>
  Integer integer() const {
    return static_cast<Integer>(static_cast<std::int64_t>(as<double>()));
  }

  const std::wstring& text() const { return as<std::wstring>(); }

  /** A record's field, or an undefined value if it has none of that name. */
  const Value& operator[](std::string_view name) const;

 private:
  Data data_;
};

struct Field {
  std::string name;
  Value value;
};

inline Value::Value(Record record) : data_(std::move(record)) {}

inline const Value& Value::operator[](std::string_view name) const {
  static const Value undefined;
  for (const Field& field : as<Record>()) {
    if (field.name == name) return field.value;
  }
  return undefined;
}

/** Makes one visitor of several lambdas. */
template <class... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Match(Cases...) -> Match<Cases...>;
