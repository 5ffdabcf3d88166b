#include <algorithm>
#include <cmath>

#include "variant.h"

namespace {

Variant ofType(VARTYPE vt) {
  Variant variant;
  variant.vt = vt;
  return variant;
}

template <class T>
T* allocated(T* memory) {
  if (!memory) throw Failure{E_OUTOFMEMORY};
  return memory;
}

Variant converted(Variant variant, VARTYPE vt) {
  if (vt == VT_VARIANT || vt == variant.vt) return variant;
  if (variant.vt == VT_EMPTY) return ofType(vt);
  check(VariantChangeTypeEx(&variant, &variant, LOCALE_INVARIANT, 0, vt));
  return variant;
}

Variant emptyArray(VARTYPE vt, std::size_t length) {
  Variant array = ofType(VT_ARRAY | vt);
  array.parray = allocated(SafeArrayCreateVector(vt, 0, static_cast<ULONG>(length)));
  return array;
}

Variant arrayOf(const List& list, VARTYPE vt, const Objects& objects) {
  Variant array = emptyArray(vt, list.size());
  for (LONG at = 0; at < static_cast<LONG>(list.size()); at++) {
    Variant item = converted(toVariant(list[at], objects), vt);
    // SafeArrayPutElement takes strings and objects as they are, and all else by its address.
    const bool isPointer = vt == VT_BSTR || vt == VT_DISPATCH || vt == VT_UNKNOWN;
    const bool isWhole = vt == VT_VARIANT || vt == VT_DECIMAL;
    void* data = isPointer ? item.byref : isWhole ? static_cast<void*>(&item) : &item.byref;
    check(SafeArrayPutElement(array.parray, &at, data));
  }
  return array;
}

Variant fromNumber(double number) {
  const bool isInt = std::abs(number) <= INT32_MAX && std::trunc(number) == number;
  Variant variant = ofType(isInt ? VT_I4 : VT_R8);
  if (isInt) variant.lVal = static_cast<LONG>(number);
  else variant.dblVal = number;
  return variant;
}

Variant fromTagged(const Value& tagged, const Objects& objects) {
  const VARTYPE vt = tagged["vt"].integer<VARTYPE>() & ~VT_BYREF;
  const Value& value = tagged["value"];
  if ((vt & VT_ARRAY) && value.maybe<List>()) {
    return arrayOf(value.as<List>(), vt & VT_TYPEMASK, objects);
  }
  if (!value.maybe<double>()) return converted(toVariant(value, objects), vt);

  Variant variant = ofType(vt);
  if (vt == VT_DISPATCH) variant.pdispVal = objects.get<IDispatch>(value).Detach();
  else if (vt == VT_ERROR) variant.scode = value.integer<SCODE>();
  else return converted(fromNumber(value.as<double>()), vt);
  return variant;
}

}  // namespace

Variant toVariant(const Value& value, const Objects& objects) {
  const Match convert{
      [](std::monostate) { return Variant(); },
      [](std::nullptr_t) { return ofType(VT_NULL); },
      [](double number) { return fromNumber(number); },
      [](bool flag) {
        Variant variant = ofType(VT_BOOL);
        variant.boolVal = flag ? VARIANT_TRUE : VARIANT_FALSE;
        return variant;
      },
      [](BigInt number) {
        Variant variant = ofType(VT_I8);
        variant.llVal = number.value;
        return variant;
      },
      [](const std::wstring& text) {
        Variant variant = ofType(VT_BSTR);
        variant.bstrVal = allocated(SysAllocStringLen(text.data(), static_cast<UINT>(text.size())));
        return variant;
      },
      [](const Bytes& bytes) {
        Variant array = emptyArray(VT_UI1, bytes.size());
        std::copy(bytes.begin(), bytes.end(), static_cast<std::uint8_t*>(array.parray->pvData));
        return array;
      },
      [&](const List& list) { return arrayOf(list, VT_VARIANT, objects); },
      [&](const Record&) { return fromTagged(value, objects); },
  };
  return std::visit(convert, value.data());
}
