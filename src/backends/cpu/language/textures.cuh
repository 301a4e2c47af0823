// Texture and surface objects. The library does the sampling.
#pragma once

#include "basics.cuh"

#ifndef __KL_HOSTED
#include "texture_types.cuh"
#endif

namespace __kl_cpu {

template <class T, class = void>
struct Component : Identity<T> {};
template <class T>
struct Component<T, decltype(void(T::x))> : Identity<decltype(T::x)> {};

[[noreturn]] inline void misuse(const char* message) { __fault(message, nullptr, -1); }

__KL_UNSEEN inline const Texture& opened(unsigned long long object, int rank, bool as_surface) {
  const Texture* texture = reinterpret_cast<const Texture*>(object);
  if (texture == nullptr) misuse("a texture or surface was used before set_global bound it");
  if (texture->is_surface != as_surface)
    misuse(as_surface ? "a surf function was given a texture, not its surface(),"
                      : "a tex function was given a surface");
  if ((texture->rank == 0) != (rank == 0))
    misuse(rank == 0 ? "tex1Dfetch needs a texture from Texture.over(array),"
                     : "a texture from Texture.over needs tex1Dfetch,");
  if (texture->rank != rank) misuse("the coordinates were not as many as the texture's axes");
  return *texture;
}

template <class T>
__KL_UNSEEN T texel_as(const Texture& texture, const Texel& texel) {
  typedef typename Component<T>::type Part;
  constexpr bool floats = Part(0.5) != Part(0);
  constexpr int count = sizeof(T) / sizeof(Part);
  static_assert(sizeof(Part) <= 4 && count != 3, "a texel is 1, 2 or 4 floats or integers of up to 32 bits");
  if (floats && !texture.floats)
    misuse("a texture of integers was read as floats, which needs read=\"normalized\",");
  if (!floats && texture.floats) misuse("a texture that gives floats was read as integers");
  Part parts[count];
  for (int index = 0; index < count; ++index)
    parts[index] = floats ? Part(texel.floats[index]) : Part(texel.integers[index]);
  T value;
  __builtin_memcpy(&value, parts, sizeof value);
  return value;
}

template <class T>
__KL_UNSEEN T sampled(cudaTextureObject_t object, int rank, float x, float y, float z) {
  const Texture& texture = opened(object, rank, false);
  const float coordinates[] = {x, y, z};
  return texel_as<T>(texture, texture.sample(texture, coordinates));
}

/// Null where an access outside the surface is to have no effect.
__KL_UNSEEN inline char* surface_place(cudaSurfaceObject_t object, int rank, long size, long x, long y,
                                       long z, int mode) {
  const Texture& surface = opened(object, rank, true);
  if (x % size != 0) misuse("a surface's x, which counts bytes, was no multiple of the value's size");
  const auto held = [](long at, long last) { return at < 0 ? 0 : at > last ? last : at; };
  const long last = (surface.row_bytes / size - 1) * size;
  const long column = held(x, last), row = held(y, surface.height - 1), page = held(z, surface.depth - 1);
  if (last < 0 || (mode != cudaBoundaryModeClamp && (column != x || row != y || page != z))) {
    if (mode == cudaBoundaryModeTrap) misuse("an access lay outside its surface");
    return nullptr;
  }
  return static_cast<char*>(surface.data) + (page * surface.height + row) * surface.row_bytes + column;
}

template <class T>
__KL_UNSEEN T surface_read(cudaSurfaceObject_t object, int rank, int x, int y, int z, int mode) {
  T value{};
  if (const char* place = surface_place(object, rank, sizeof value, x, y, z, mode))
    __builtin_memcpy(&value, place, sizeof value);
  return value;
}

template <class T>
__KL_UNSEEN void surface_write(T value, cudaSurfaceObject_t object, int rank, int x, int y, int z, int mode) {
  __KL_WATCHED(write_surface());
  if (char* place = surface_place(object, rank, sizeof value, x, y, z, mode))
    __builtin_memcpy(place, &value, sizeof value);
}

}  // namespace __kl_cpu

template <class T>
__KL_UNSEEN T tex1Dfetch(cudaTextureObject_t object, int x) {
  const __kl_cpu::Texture& texture = __kl_cpu::opened(object, 0, false);
  return __kl_cpu::texel_as<T>(texture, texture.fetch(texture, x));
}
template <class T>
void tex1Dfetch(T* value, cudaTextureObject_t object, int x) {
  *value = tex1Dfetch<T>(object, x);
}

#define __KL_LIST(...) __VA_ARGS__
#define __KL_TEXTURE_FUNCTIONS(rank, floats, integers, coordinates)                \
  template <class T>                                                               \
  T tex##rank##D(cudaTextureObject_t object, __KL_LIST floats) {                   \
    return __kl_cpu::sampled<T>(object, rank, __KL_LIST coordinates);              \
  }                                                                                \
  template <class T>                                                               \
  void tex##rank##D(T* value, cudaTextureObject_t object, __KL_LIST floats) {      \
    *value = __kl_cpu::sampled<T>(object, rank, __KL_LIST coordinates);            \
  }                                                                                \
  template <class T>                                                               \
  T surf##rank##Dread(cudaSurfaceObject_t object, __KL_LIST integers,              \
                      cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {       \
    return __kl_cpu::surface_read<T>(object, rank, __KL_LIST coordinates, mode);   \
  }                                                                                \
  template <class T>                                                               \
  void surf##rank##Dread(T* value, cudaSurfaceObject_t object, __KL_LIST integers, \
                         cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {    \
    *value = __kl_cpu::surface_read<T>(object, rank, __KL_LIST coordinates, mode); \
  }                                                                                \
  template <class T>                                                               \
  void surf##rank##Dwrite(T value, cudaSurfaceObject_t object, __KL_LIST integers, \
                          cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {   \
    __kl_cpu::surface_write(value, object, rank, __KL_LIST coordinates, mode);     \
  }
__KL_TEXTURE_FUNCTIONS(1, (float x), (int x), (x, 0, 0))
__KL_TEXTURE_FUNCTIONS(2, (float x, float y), (int x, int y), (x, y, 0))
__KL_TEXTURE_FUNCTIONS(3, (float x, float y, float z), (int x, int y, int z), (x, y, z))
