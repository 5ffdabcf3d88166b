#include "dispatch.h"

#include "busy_filter.h"
#include "variant.h"

namespace {

/** A call's arguments, last first as IDispatch wants them, and what the by-ref ones point to. */
class Arguments {
 public:
  Arguments(const List& values, const Objects& objects) : passed_(values.size()) {
    targets_.reserve(values.size());  // So that no target moves once it is pointed to.
    auto slot = passed_.rbegin();
    for (const Value& value : values) {
      const VARTYPE vt = value.maybe<Record>() ? value["vt"].integer<VARTYPE>() : 0;
      Variant variant = toVariant(value, objects);
      *slot++ = (vt & VT_BYREF) ? referenceTo(std::move(variant), vt) : std::move(variant);
    }
  }

  DISPPARAMS parameters(WORD flags) {
    const UINT named = (flags & (DISPATCH_PROPERTYPUT | DISPATCH_PROPERTYPUTREF)) ? 1 : 0;
    return {passed_.data(), named ? &putId_ : nullptr, static_cast<UINT>(passed_.size()), named};
  }

  List outputs(Objects& objects) const {
    List values;
    for (auto slot = passed_.rbegin(); slot != passed_.rend(); ++slot) {
      if (slot->vt & VT_BYREF) values.push_back(fromVariant(*slot, objects));
    }
    return values;
  }

 private:
  Variant referenceTo(Variant initial, VARTYPE vt) {
    if (vt == (VT_BYREF | VT_DECIMAL)) throw Failure{DISP_E_BADVARTYPE};
    Variant& target = targets_.emplace_back(std::move(initial));
    Variant reference;
    reference.vt = vt;
    reference.byref = vt == (VT_BYREF | VT_VARIANT) ? static_cast<void*>(&target) : &target.byref;
    return reference;
  }

  std::vector<Variant> targets_;
  std::vector<Variant> passed_;
  DISPID putId_ = DISPID_PROPERTYPUT;
};

struct Exception : EXCEPINFO {
  Exception() : EXCEPINFO{} {}
  Exception(const Exception&) = delete;
  ~Exception() {
    for (BSTR text : {bstrSource, bstrDescription, bstrHelpFile}) SysFreeString(text);
  }

  Failure failure() {
    if (pfnDeferredFillIn) pfnDeferredFillIn(this);
    const HRESULT code = scode ? scode : MAKE_HRESULT(SEVERITY_ERROR, FACILITY_CONTROL, wCode);
    return {code, textOf(bstrDescription), true, textOf(bstrSource)};
  }
};

DISPID idOf(IDispatch& object, const Value& member) {
  if (member.maybe<double>()) return member.integer<DISPID>();
  auto* name = const_cast<wchar_t*>(member.text().c_str());
  DISPID id;
  check(whileBusy(
      [&] { return object.GetIDsOfNames(IID_NULL, &name, 1, LOCALE_USER_DEFAULT, &id); }));
  return id;
}

Variant call(IDispatch& object, DISPID id, WORD flags, DISPPARAMS parameters) {
  Variant result;
  Exception exception;
  UINT faulty = UINT_MAX;
  const HRESULT code = whileBusy([&] {
    return object.Invoke(id, IID_NULL, LOCALE_USER_DEFAULT, flags, &parameters, &result, &exception,
                         &faulty);
  });
  if (code == DISP_E_EXCEPTION) throw exception.failure();
  if (code == DISP_E_TYPEMISMATCH && faulty < parameters.cArgs) {
    const std::wstring position = std::to_wstring(parameters.cArgs - faulty);
    throw Failure{code, L"Argument " + position + L" has the wrong type."};
  }
  check(code);
  return result;
}

}  // namespace

Value invoke(IDispatch& object, const Value& member, WORD flags, const List& values,
             Objects& objects) {
  Arguments arguments(values, objects);
  const DISPID id = idOf(object, member);
  const Variant result = call(object, id, flags, arguments.parameters(flags));
  return Record{{"dispid", id},
                {"value", fromVariant(result, objects)},
                {"outputs", arguments.outputs(objects)}};
}

List itemsOf(IDispatch& collection, std::size_t limit, Objects& objects) {
  Variant source = call(collection, DISPID_NEWENUM, DISPATCH_METHOD | DISPATCH_PROPERTYGET, {});
  if ((source.vt != VT_UNKNOWN && source.vt != VT_DISPATCH) || !source.punkVal) {
    throw Failure{DISP_E_NOTACOLLECTION};
  }
  ComPtr<IEnumVARIANT> enumerator;
  check(ComPtr<IUnknown>(source.punkVal).As(&enumerator));

  List items;
  while (items.size() < limit) {
    Variant item;
    ULONG fetched = 0;
    check(enumerator->Next(1, &item, &fetched));
    if (fetched == 0) break;
    items.push_back(fromVariant(item, objects));
  }
  return items;
}
