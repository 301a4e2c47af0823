#pragma once

#include <map>

#include "ops/objects/scene.hpp"

namespace kernlink::image {

using Columns = std::vector<std::pair<std::string, Array>>;
/// The columns of each property, with an entry for each label from 0.
using Found = std::map<std::string, Columns, std::less<>>;

/// The size of a pixel along each of a scene's axes.
struct PixelSize {
  std::vector<double> sides;
  std::string unit;
};

/// The `wanted` properties of one page of labels, which are below `count`, and the pixels that each label
/// has. Each of `channels` is a page of intensities, with the ending of its columns' names.
std::pair<Found, Array> properties_of(const Scene& scene, const Array& labels, std::int64_t count,
                                      const Columns& channels, const std::vector<std::string>& wanted,
                                      const PixelSize& size);

}  // namespace kernlink::image
