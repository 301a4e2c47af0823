#pragma once

#include <optional>

#include "array/apply.hpp"

// `a[mask]` has a length that only the device knows. But most selections are changed element by element and
// written back under the same mask, and for that no length is needed:
//
//     z[inside] = z[inside] ** 2 + c[inside]      becomes      z[...] = where(inside, z ** 2 + c, z)
//
// So a selection starts as a value for every element, beside its mask. It is compacted when anything else
// asks for its view. That costs a wait for the device, so it is also done once as much has been spent on
// functions.
namespace kernlink {

/// The elements of `values` where `mask`, which has the same shape, is true.
using Compaction = Array (*)(const Array& values, const Array& mask);

/// `array[mask]`, if that can be left uncompacted. Both must have one home.
std::optional<Array> select_lazily(const Array& array, const Array& mask, Compaction compaction);

bool is_compacted(const Masked& selection);
/// Whether it is a selection that has not been compacted. Then it has one axis and storage of its own.
inline bool is_uncompacted(const Array& array) {
  const Masked* selection = View::selection_of(array);
  return selection != nullptr && !is_compacted(*selection);
}
/// The view that a selection has once it is compacted.
const Array& compacted(Masked& selection);
/// Compacts every selection on a device for which there is room.
void compact_selections(const DeviceMemory& device);
/// `Array::unload`, which computes nothing.
void unload(Masked& selection);

// Each of these does the operation if it needs no compacting, and else nothing.

std::optional<Array> apply_under_mask(const Operator& function, const Operands& operands);
std::optional<Array> convert_under_mask(const Array& selection, DType type);
/// `selection[...] = value`.
bool replace_under_mask(const Array& selection, const Array& value);
/// `array[mask] = value`.
bool assign_under_mask(const Array& array, const Array& mask, const Array& value);

}  // namespace kernlink
