// Small arrays that both the host and the device can use.
#pragma once

#include <initializer_list>

template <class T>
T* managed(std::initializer_list<T> values, size_t count = 0) {
  T* memory;
  cudaMallocManaged(&memory, (values.size() + count) * sizeof(T));
  cudaDeviceSynchronize();
  for (size_t at = 0; at < values.size() + count; ++at)
    memory[at] = at < values.size() ? values.begin()[at] : T();
  return memory;
}

inline bool holds(const float* got, std::initializer_list<float> expected) {
  cudaDeviceSynchronize();
  for (const float each : expected) {
    if (fabsf(*got++ - each) > 1e-4f) return false;
  }
  return true;
}
