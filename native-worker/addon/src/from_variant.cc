#include "variant.h"

namespace {

Value tagged(VARTYPE vt, Value value) { return Record{{"vt", vt}, {"value", std::move(value)}}; }

Bytes bytesAt(const void* data, std::size_t size) {
  const auto* first = static_cast<const std::uint8_t*>(data);
  return Bytes(first, first + size);
}

/** Some servers pass binary data as a BSTR. An odd length cannot be text, and would lose a byte. */
Value fromBstr(BSTR text) {
  const UINT size = SysStringByteLen(text);
  return size % 2 == 0 ? Value(textOf(text)) : Value(bytesAt(text, size));
}

/** Nested lists, with the leftmost index outermost. `index` holds the indexes chosen so far. */
Value fromDimension(SAFEARRAY* array, VARTYPE vt, std::vector<LONG>& index, Objects& objects) {
  if (index.size() == array->cDims) {
    VARIANT element{};
    element.vt = vt | VT_BYREF;
    check(SafeArrayPtrOfIndex(array, index.data(), &element.byref));
    return fromVariant(element, objects);
  }
  const SAFEARRAYBOUND bound = array->rgsabound[array->cDims - 1 - index.size()];
  List list;
  for (ULONG at = 0; at < bound.cElements; at++) {
    index.push_back(bound.lLbound + static_cast<LONG>(at));
    list.push_back(fromDimension(array, vt, index, objects));
    index.pop_back();
  }
  return list;
}

Value fromArray(SAFEARRAY* array, VARTYPE vt, Objects& objects) {
  if (!array) return List();
  if ((vt == VT_UI1 || vt == VT_I1) && array->cDims == 1) {
    return bytesAt(array->pvData, array->rgsabound[0].cElements);
  }
  std::vector<LONG> index;
  return fromDimension(array, vt, index, objects);
}

/** Of a type that is no number either, only the type is told, so that its event is not lost. */
Value fromNumber(const VARIANT& variant) {
  Variant number;
  const HRESULT converted = VariantChangeType(&number, const_cast<VARIANT*>(&variant), 0, VT_R8);
  return SUCCEEDED(converted) ? Value(number.dblVal) : tagged(variant.vt, nullptr);
}

}  // namespace

Value fromVariant(const VARIANT& variant, Objects& objects) {
  if ((variant.vt & VT_TYPEMASK) == VT_RECORD) return tagged(variant.vt, nullptr);
  if (variant.vt == (VT_BYREF | VT_VARIANT)) return fromVariant(*variant.pvarVal, objects);
  if (variant.vt & VT_BYREF) {
    Variant target;
    check(VariantCopyInd(&target, const_cast<VARIANT*>(&variant)));
    return fromVariant(target, objects);
  }
  if (variant.vt & VT_ARRAY) return fromArray(variant.parray, variant.vt & VT_TYPEMASK, objects);

  switch (variant.vt) {
    case VT_EMPTY: return {};
    case VT_NULL: return nullptr;
    case VT_BOOL: return variant.boolVal != VARIANT_FALSE;
    case VT_BSTR: return fromBstr(variant.bstrVal);
    case VT_I8: return BigInt{variant.llVal};
    case VT_UI8: return tagged(VT_UI8, BigInt{variant.llVal});
    case VT_DATE: return tagged(VT_DATE, variant.date);
    case VT_ERROR: return tagged(VT_ERROR, static_cast<std::uint32_t>(variant.scode));
    case VT_DISPATCH:
    case VT_UNKNOWN:
      return variant.punkVal ? tagged(VT_DISPATCH, objects.add(variant.punkVal)) : nullptr;
    default: return fromNumber(variant);
  }
}
