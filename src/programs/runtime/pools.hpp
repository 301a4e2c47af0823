#pragma once

#include "programs/runtime/streams.hpp"

namespace kernlink::runtime {

// The nodes of a graph, for a call that returns to `caller`. They throw Refusal.

/// Sets `pointer` at once, to the address that every launch will use.
Work allocating(void*& pointer, size_t bytes, const void* caller);
Work freeing(void* pointer, const void* caller);

}  // namespace kernlink::runtime
