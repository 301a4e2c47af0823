#pragma once

#include <functional>

#include "ops/image/subject.hpp"

namespace kernlink::image {

/// Filters `own`, or a piece of it with no `out`.
using Filter = std::function<Array(const Subject& subject, const std::optional<Array>& out)>;

/// `filter` of all of `own`, whose result has `type`: at once where there is room, and otherwise in pieces
/// with halos. An output depends on the inputs within `reach` of it, along each axis of the samples.
Array filter_all(const Subject& own, const Shape& reach, Padding::Mode padding, DType type,
                 const std::optional<Array>& out, const Filter& filter);

}  // namespace kernlink::image
