#pragma once

#include "ops/image/filter.hpp"

namespace kernlink::image {

/// The job's extreme under `mask`, by the stretches along its rows. None where a stencil is the quicker.
std::optional<Array> extreme_by_chords(const Job& job, const Array& input, const Stencil& mask);

}  // namespace kernlink::image
