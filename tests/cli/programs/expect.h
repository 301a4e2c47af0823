// Each program checks itself, so that nvcc and a GPU can confirm what it expects.
#pragma once

#include <stdio.h>

static int failures = 0;
#define EXPECT(...) \
  if (!(__VA_ARGS__)) ++failures, printf("%s:%d: not so: %s\n", __FILE__, __LINE__, #__VA_ARGS__)
#define GIVES(code, ...)                                                                    \
  if (const cudaError_t got = (__VA_ARGS__); got != (code))                                 \
  ++failures, printf("%s:%d: %s gave %d\n", __FILE__, __LINE__, #__VA_ARGS__, int(got))
#define OK(...) GIVES(cudaSuccess, __VA_ARGS__)

static inline int verdict() {
  printf(failures == 0 ? "passed\n" : "failed\n");
  return failures;
}
