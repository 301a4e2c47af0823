// <stddef.h>, <stdio.h>, <stdlib.h> and <string.h>. The prelude has what device code can use of them.
#pragma once

#define offsetof(type, member) __builtin_offsetof(type, member)

namespace std {

using ::abs, ::free, ::labs, ::llabs, ::malloc, ::memcpy, ::memset, ::printf, ::ptrdiff_t, ::size_t;
typedef decltype(nullptr) nullptr_t;

}  // namespace std
