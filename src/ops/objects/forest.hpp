#pragma once

#include "ops/objects/scene.hpp"

// Forests, as rows of uint32 that give each node's parent. A root is its own.
namespace kernlink::image {

/// 0, 1, 2 and so on, in uint32.
inline Array node_numbers(const Scene& scene, std::int64_t count) {
  return counter_array({count}, {1}, &scene.context).astype(uint32);
}

/// Makes each node's parent its root, and returns the same array. It waits for the device.
Array flattened(const Scene& scene, const Array& parents);

}  // namespace kernlink::image
