// The socket to the relay (../rigs/wire.ts). A message is a list of VARIANTs.
#pragma once

#include <winsock2.h>

#include <vector>

#include "../../../native-worker/addon/src/win32.h"

/** The items of an array of VARIANTs, lent. */
struct Items {
  explicit Items(const VARIANT& list)
      : first(static_cast<VARIANT*>(list.parray->pvData)),
        size(list.parray->rgsabound[0].cElements) {}
  VARIANT& operator[](std::size_t at) const { return first[at]; }
  VARIANT* begin() const { return first; }
  VARIANT* end() const { return first + size; }

  VARIANT* first;
  ULONG size;
};

class Message {
 public:
  Message& add(LONG number) { return tag('i').raw(&number, 4); }
  Message& add(const std::wstring& text) {
    return tag('s').size(text.size() * 2).raw(text.data(), text.size() * 2);
  }
  Message& add(const VARIANT& value) {
    if (value.vt == VT_BSTR) return add(textOf(value.bstrVal));
    Variant number;
    const bool isNumber =
        !(value.vt & VT_BYREF) &&
        SUCCEEDED(VariantChangeType(&number, const_cast<VARIANT*>(&value), 0, VT_I4));
    return isNumber ? add(number.lVal) : tag('e');
  }

  void send(SOCKET to) const {
    Message whole;
    whole.tag('a').size(count_).raw(bytes_.data(), bytes_.size());
    Message framed;
    framed.size(whole.bytes_.size()).raw(whole.bytes_.data(), whole.bytes_.size());
    ::send(to, framed.bytes_.data(), static_cast<int>(framed.bytes_.size()), 0);
  }

 private:
  Message& tag(char type) {
    count_++;
    return raw(&type, 1);
  }
  Message& size(std::size_t count) { return raw(&count, 4); }
  Message& raw(const void* data, std::size_t length) {
    bytes_.append(static_cast<const char*>(data), length);
    return *this;
  }

  std::string bytes_;
  std::size_t count_ = 0;
};

inline Variant decode(const char*& at) {
  const auto take = [&](void* to, std::size_t length) {
    memcpy(to, at, length);
    at += length;
  };
  const char type = *at++;
  Variant value;
  if (type == 'e') return value;
  LONG number;
  take(&number, 4);
  if (type == 'i') {
    value.vt = VT_I4;
    value.lVal = number;
  } else if (type == 't') {
    value.vt = VT_BOOL;
    value.boolVal = number ? VARIANT_TRUE : VARIANT_FALSE;
  } else if (type == 's') {
    value.vt = VT_BSTR;
    take(value.bstrVal = SysAllocStringByteLen(nullptr, number), number);
  } else if (type == 'b') {
    value.vt = VT_ARRAY | VT_UI1;
    take((value.parray = SafeArrayCreateVector(VT_UI1, 0, number))->pvData, number);
  } else {
    value.vt = VT_ARRAY | VT_VARIANT;
    value.parray = SafeArrayCreateVector(VT_VARIANT, 0, number);
    for (VARIANT& item : Items(value)) static_cast<Variant&>(item) = decode(at);
  }
  return value;
}

/** Ends the program when the relay has gone. */
inline Variant receive(SOCKET from) {
  const auto fill = [&](char* to, int length) {
    for (int got; length > 0; to += got, length -= got) {
      if ((got = recv(from, to, length, 0)) <= 0) TerminateProcess(GetCurrentProcess(), 0);
    }
  };
  int length;
  fill(reinterpret_cast<char*>(&length), 4);
  std::vector<char> bytes(length);
  fill(bytes.data(), length);
  const char* at = bytes.data();
  return decode(at);
}
