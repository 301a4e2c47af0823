#pragma once

#include <optional>

#include "group.hpp"
#include "kernlink/image_properties.hpp"

namespace kernlink::mpi {

/// `root`'s properties, on every rank. The ranks must have agreed first.
std::optional<ImageProperties> broadcast_image(const Group& group,
                                               const std::optional<ImageProperties>& image, int root);

}  // namespace kernlink::mpi
