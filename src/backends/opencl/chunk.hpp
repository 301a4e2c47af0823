#pragma once

#include "backends/opencl/queue.hpp"
#include "device/staging.hpp"

namespace kernlink::opencl {

std::unique_ptr<PinnedChunk> make_chunk(Queue& queue, std::int64_t bytes);

}  // namespace kernlink::opencl
