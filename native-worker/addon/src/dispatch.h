// Late-bound calls.
#pragma once

#include "objects.h"

/** `member` is a name or a DISPID. Gives `{ dispid, value, outputs }`, outputs being by-ref. */
Value invoke(IDispatch& object, const Value& member, WORD flags, const List& arguments,
             Objects& objects);

/** The first `limit` items of a collection. */
List itemsOf(IDispatch& collection, std::size_t limit, Objects& objects);
