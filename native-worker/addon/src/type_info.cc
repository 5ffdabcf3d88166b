#include "type_info.h"

namespace {

using Type = ComPtr<ITypeInfo>;

/** A copy, in which the pointers are not to be followed. */
TYPEATTR attributesOf(const Type& type) {
  TYPEATTR* attributes;
  check(type->GetTypeAttr(&attributes));
  const Finally release([&] { type->ReleaseTypeAttr(attributes); });
  return *attributes;
}

std::wstring nameOf(const Type& type, MEMBERID member = MEMBERID_NIL) {
  Bstr name;
  type->GetDocumentation(member, name.out(), nullptr, nullptr, nullptr);
  return name.text();
}

/** As a VARIANT would carry it. */
int variantTypeOf(const Type& owner, const TYPEDESC& type) {
  if (type.vt == VT_SAFEARRAY) return VT_ARRAY | variantTypeOf(owner, *type.lptdesc);
  if (type.vt == VT_PTR) {
    const int target = variantTypeOf(owner, *type.lptdesc);
    const bool isObject = type.lptdesc->vt == VT_USERDEFINED && target == VT_DISPATCH;
    return isObject ? target : VT_BYREF | target;
  }
  if (type.vt != VT_USERDEFINED) return type.vt;
  Type named;
  if (FAILED(owner->GetRefTypeInfo(type.hreftype, &named))) return VT_VARIANT;
  const TYPEKIND kind = attributesOf(named).typekind;
  if (kind == TKIND_ENUM) return VT_I4;
  return kind == TKIND_ALIAS || kind == TKIND_RECORD ? VT_VARIANT : VT_DISPATCH;
}

List parametersOf(const Type& type, const FUNCDESC& function) {
  std::vector<Bstr> names(function.cParams + 1);
  UINT named;
  type->GetNames(function.memid, names[0].out(), static_cast<UINT>(names.size()), &named);
  List parameters;
  for (SHORT at = 0; at < function.cParams; at++) {
    const ELEMDESC& parameter = function.lprgelemdescParam[at];
    parameters.push_back(Record{
        {"name", names[at + 1].text()},
        {"vt", variantTypeOf(type, parameter.tdesc)},
        {"optional", (parameter.paramdesc.wParamFlags & PARAMFLAG_FOPT) != 0},
    });
  }
  return parameters;
}

Record member(const Type& type, MEMBERID id, const wchar_t* kind, const ELEMDESC& gives,
              List takes) {
  return {{"dispid", id},
          {"name", nameOf(type, id)},
          {"kind", kind},
          {"vt", variantTypeOf(type, gives.tdesc)},
          {"parameters", std::move(takes)}};
}

List membersOf(const Type& type) {
  const TYPEATTR attributes = attributesOf(type);
  List members;
  for (UINT at = 0; at < attributes.cFuncs; at++) {
    FUNCDESC* function;
    check(type->GetFuncDesc(at, &function));
    const Finally release([&] { type->ReleaseFuncDesc(function); });
    if (function->wFuncFlags & FUNCFLAG_FRESTRICTED) continue;  // Those of IDispatch itself.
    const INVOKEKIND how = function->invkind;
    const wchar_t* kind = how == INVOKE_FUNC          ? L"method"
                          : how == INVOKE_PROPERTYGET ? L"get"
                                                      : L"put";
    members.push_back(
        member(type, function->memid, kind, function->elemdescFunc, parametersOf(type, *function)));
  }
  for (UINT at = 0; at < attributes.cVars; at++) {
    VARDESC* property;
    check(type->GetVarDesc(at, &property));
    const Finally release([&] { type->ReleaseVarDesc(property); });
    members.push_back(member(type, property->memid, L"property", property->elemdescVar, {}));
  }
  return members;
}

Value describeInterface(const Type& type) {
  const TYPEATTR attributes = attributesOf(type);
  const bool isDual = attributes.wTypeFlags & TYPEFLAG_FDUAL;
  return Record{{"iid", textOf(attributes.guid)},
                {"name", nameOf(type)},
                {"isDispinterface", attributes.typekind == TKIND_DISPATCH && !isDual},
                {"members", membersOf(type)}};
}

/** The interfaces that a class calls (`outgoing`) or implements, with the default one first. */
std::vector<Type> interfacesOf(const Type& coclass, bool outgoing) {
  std::vector<Type> found;
  const UINT count = coclass ? attributesOf(coclass).cImplTypes : 0;
  for (UINT at = 0; at < count; at++) {
    INT flags;
    HREFTYPE reference;
    Type type;
    check(coclass->GetImplTypeFlags(at, &flags));
    if (((flags & IMPLTYPEFLAG_FSOURCE) != 0) != outgoing) continue;
    check(coclass->GetRefTypeOfImplType(at, &reference));
    check(coclass->GetRefTypeInfo(reference, &type));
    found.insert((flags & IMPLTYPEFLAG_FDEFAULT) ? found.begin() : found.end(), type);
  }
  return found;
}

std::vector<IID> connectionPointsOf(const ComPtr<IUnknown>& object) {
  ComPtr<IConnectionPointContainer> container;
  ComPtr<IEnumConnectionPoints> points;
  if (FAILED(object.As(&container)) || FAILED(container->EnumConnectionPoints(&points))) return {};
  std::vector<IID> found;
  ComPtr<IConnectionPoint> point;
  ULONG fetched;
  while (points->Next(1, point.ReleaseAndGetAddressOf(), &fetched) == S_OK) {
    IID iid;
    check(point->GetConnectionInterface(&iid));
    if (iid != IID_IPropertyNotifySink) found.push_back(iid);
  }
  return found;
}

Type typeIn(const ComPtr<ITypeLib>& library, const GUID& guid) {
  Type type;
  if (library && guid != GUID_NULL) library->GetTypeInfoOfGuid(guid, &type);
  return type;
}

List sourcesOf(const ComPtr<IUnknown>& object, const Type& coclass,
               const ComPtr<ITypeLib>& library) {
  List sources;
  for (const Type& type : interfacesOf(coclass, true)) sources.push_back(describeInterface(type));
  if (!sources.empty()) return sources;
  for (const IID& iid : connectionPointsOf(object)) {
    const Type type = typeIn(library, iid);
    sources.push_back(type ? describeInterface(type)
                           : Record{{"iid", textOf(iid)}, {"members", List()}});
  }
  return sources;
}

}  // namespace

Value describe(const ComPtr<IUnknown>& object, const CLSID& clsid,
               const std::wstring& libraryFile) {
  Type incoming;
  ComPtr<IDispatch> dispatch;
  if (SUCCEEDED(object.As(&dispatch))) dispatch->GetTypeInfo(0, LOCALE_USER_DEFAULT, &incoming);

  ComPtr<ITypeLib> library;
  UINT index;
  if (incoming) incoming->GetContainingTypeLib(&library, &index);
  if (!library && !libraryFile.empty()) LoadTypeLibEx(libraryFile.c_str(), REGKIND_NONE, &library);

  Type coclass = typeIn(library, clsid);
  ComPtr<IProvideClassInfo> provider;
  if (!coclass && SUCCEEDED(object.As(&provider))) provider->GetClassInfo(&coclass);

  const std::vector<Type> implemented = interfacesOf(coclass, false);
  if (!incoming && !implemented.empty()) incoming = implemented.front();
  return Record{{"incoming", incoming ? describeInterface(incoming) : Value()},
                {"sources", sourcesOf(object, coclass, library)}};
}
