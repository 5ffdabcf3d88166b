#pragma once

#include "failure.h"

/**
 * Gives `{ incoming?, sources }`: the object's own interface and those of its events, the default
 * one first. Where the object will not describe itself, `libraryFile` is read in its place.
 */
Value describe(const ComPtr<IUnknown>& object, const CLSID& coclass,
               const std::wstring& libraryFile);
