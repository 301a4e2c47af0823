#include "user/launch_size.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

using Triple = std::array<std::int64_t, 3>;

Triple triple(const Dimensions& size) { return {size.x, size.y, size.z}; }

std::string size_text(const Dimensions& size) {
  const Triple axes = triple(size);
  return fmt::format("{}", fmt::join(axes.begin(), axes.begin() + std::max(size.rank, 1), "x"));
}

std::int64_t count_of(Extents shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

std::int64_t blocks_for(std::int64_t threads, std::int64_t block) {
  return threads / block + (threads % block != 0 ? 1 : 0);
}

/// No wider than the launch, so that a first try on a few elements has no threads past their end.
Dimensions default_block(const Dimensions& threads, std::int64_t max_threads) {
  const int rank = threads.rank;
  Dimensions block = rank == 3 ? Dimensions(8, 8, 4) : rank == 2 ? Dimensions(16, 16) : Dimensions(256);
  block.x = std::clamp<std::int64_t>(threads.x, 1, block.x);
  block.y = std::clamp<std::int64_t>(threads.y, 1, block.y);
  block.z = std::clamp<std::int64_t>(threads.z, 1, block.z);
  while (block.x * block.y * block.z > max_threads)
    (block.z > 1 ? block.z : block.y > 1 ? block.y : block.x) /= 2;
  return block;
}

Dimensions threads_for(const std::string& kernel, const BufferShape& buffer, const Dimensions& block) {
  const Extents shape = buffer.extents;
  if (block.rank == 0 && shape.size() != 1) {
    fail(
        "{}: the largest array has shape {}, so the launch size cannot be told; give a `block` (1-D for one "
        "thread an element, 2-D for one a pixel), or `threads`",
        kernel, shape_text(shape));
  }
  if (block.rank <= 1) return {count_of(shape)};
  if (std::ssize(shape) < block.rank) {
    fail(
        "{}: a {}-D block cannot take its launch size from the largest array, which has shape {}; give "
        "`threads`",
        kernel, block.rank, shape_text(shape));
  }
  // With the pages along z, a kernel that was written for one picture would go over the first page again and
  // again.
  if (block.rank == 2 && buffer.is_stack) {
    fail(
        "{}: a 2-D block covers one page, but the largest array is a stack of shape {}; give a 3-D block "
        "such as {}x{}x1 for a kernel that takes the page from z, or else `threads`",
        kernel, shape_text(shape), block.x, block.y);
  }
  return block.rank == 2 ? Dimensions(shape[1], shape[0]) : Dimensions(shape[2], shape[1], shape[0]);
}

Dimensions infer_threads(const std::string& kernel, std::span<const BufferShape> buffers,
                         const Dimensions& block) {
  if (buffers.empty())
    fail("{}: there is no array to tell the launch size from; give `threads` or `grid`", kernel);
  const auto size_of = [](const BufferShape& buffer) { return count_of(buffer.extents); };
  const BufferShape& largest = *std::ranges::max_element(buffers, {}, size_of);
  const Dimensions threads = threads_for(kernel, largest, block);
  for (const BufferShape& other : buffers) {
    if (other.extents.data() == largest.extents.data() || size_of(other) != size_of(largest)) continue;
    const Dimensions rival = threads_for(kernel, other, block);
    if (rival != threads && (blocks_for(rival.x, block.x) != blocks_for(threads.x, block.x) ||
                             blocks_for(rival.y, block.y) != blocks_for(threads.y, block.y) ||
                             blocks_for(rival.z, block.z) != blocks_for(threads.z, block.z))) {
      fail(
          "{}: the largest arrays, of shapes {} and {}, would give different launches; give `threads` or "
          "`grid`",
          kernel, shape_text(largest.extents), shape_text(other.extents));
    }
  }
  return threads;
}

void check_block(const Program& program, const DeviceInfo& device, const Dimensions& block) {
  const Resources& resources = program.module->resources();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (triple(block)[axis] < 1 || triple(block)[axis] > device.max_block[axis]) {
      fail<BeyondLimits>("{}: block {} is outside what {} can run, which is 1 to {}", program.name,
                         size_text(block), device.name, fmt::join(device.max_block, "x"));
    }
  }
  if (block.x * block.y * block.z > resources.max_block_threads) {
    fail<BeyondLimits>("{}: block {} has {} threads, but this kernel can have at most {} on {}", program.name,
                       size_text(block), block.x * block.y * block.z, resources.max_block_threads,
                       device.name);
  }
  if (resources.required_block.rank > 0 && triple(block) != triple(resources.required_block)) {
    fail("{}: the block is {}, but the source requires {}", program.name, size_text(block),
         size_text(resources.required_block));
  }
}

void check_shared(const Program& program, const DeviceInfo& device, std::int64_t shared, std::int64_t local) {
  if (shared < 0) fail("{}: `shared` is {}, which is negative", program.name, shared);
  if (shared > 0 && device.language == Language::opencl) {
    fail("{}: `shared` is for CUDA C++; in OpenCL C, pass Local(nbytes) for a __local parameter",
         program.name);
  }
  const std::int64_t fixed = program.module->resources().static_shared_bytes;
  if (shared + local > device.shared_memory_bytes - fixed) {
    fail<BeyondLimits>("{}: a block needs {} of shared memory and {} more that it declares, but {} has {}",
                       program.name, bytes_text(shared + local), bytes_text(fixed), device.name,
                       bytes_text(device.shared_memory_bytes));
  }
}

}  // namespace

Geometry launch_size(const Program& program, const DeviceInfo& device, const LaunchOptions& options,
                     std::span<const BufferShape> buffers, std::int64_t local_bytes) {
  const Resources& resources = program.module->resources();
  const bool has_grid = options.grid.rank > 0;
  Dimensions block = options.block.rank > 0 ? options.block : resources.required_block;
  if (has_grid && options.threads.rank > 0) fail("{}: give `threads` or `grid`, not both", program.name);
  if (has_grid && block.rank == 0) fail("{}: `grid` counts blocks, so it needs a `block` too", program.name);
  if (block.rank > 0) check_block(program, device, block);
  check_shared(program, device, options.shared, local_bytes);

  const Dimensions size = has_grid                   ? options.grid
                          : options.threads.rank > 0 ? options.threads
                                                     : infer_threads(program.name, buffers, block);
  if (block.rank == 0) block = default_block(size, resources.max_block_threads);

  Geometry geometry{triple(size), triple(block), std::max(size.rank, block.rank), options.shared};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::int64_t& blocks = geometry.grid[axis];
    if (blocks < 0) fail("{}: the launch size {} is negative", program.name, size_text(size));
    if (!has_grid) blocks = blocks_for(blocks, geometry.block[axis]);
    if (blocks > device.max_grid[axis]) {
      fail<BeyondLimits>(
          "{}: the launch needs {} blocks along {}, but {} allows {}; use a larger block, or another axis",
          program.name, blocks, "xyz"[axis], device.name, device.max_grid[axis]);
    }
  }
  return geometry;
}

}  // namespace kernlink
