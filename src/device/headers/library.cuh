// <stddef.h>, <stdio.h>, <stdlib.h>, <string.h> and <sys/types.h>. The functions that device code can use of
// them are built in.
#pragma once

#ifdef __CUDACC_RTC__
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#else
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
#define RAND_MAX 2147483647
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

typedef unsigned short ushort;
typedef unsigned int uint;
typedef long ssize_t;

namespace std {

using ::abs, ::free, ::labs, ::llabs, ::malloc, ::memcpy, ::memset, ::printf, ::ptrdiff_t, ::size_t;
typedef decltype(nullptr) nullptr_t;

}  // namespace std
