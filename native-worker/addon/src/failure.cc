#include "failure.h"

#include <cwctype>

namespace {

std::wstring systemMessage(HRESULT code) {
  wchar_t text[512];
  const DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
  DWORD length = FormatMessageW(flags, nullptr, code, 0, text, ARRAYSIZE(text), nullptr);
  while (length > 0 && std::iswspace(text[length - 1])) length--;
  return {text, length};
}

Record failed(const Failure& failure) {
  const Record error{
      {"hresult", static_cast<std::uint32_t>(failure.code)},
      {"message", failure.message.empty() ? systemMessage(failure.code) : failure.message},
      {"raised", failure.raised},
      {"source", failure.source},
  };
  return {{"error", error}};
}

}  // namespace

Record outcomeOf(const std::function<Value()>& work) {
  try {
    return {{"result", work()}};
  } catch (const Failure& failure) {
    return failed(failure);
  } catch (const std::bad_alloc&) {
    return failed({E_OUTOFMEMORY});
  } catch (const std::exception& error) {
    const std::string what = error.what();
    return failed({E_INVALIDARG, {what.begin(), what.end()}});
  }
}
