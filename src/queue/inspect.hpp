#pragma once

#include "queue/context.hpp"

namespace kernlink {

/// What a user's launch knows of a buffer argument, where a built-in's has only the block.
struct CheckedBuffer {
  Storage* storage;
  std::int64_t bytes;
  bool writable;
};

/// Launches a program that was compiled `checked`, and commits `gate`. For a user's kernel, `plain` is the
/// same compiled as usual, and `given` has its buffers in order. Throws CheckError, and has then changed no
/// argument.
void inspect(Context& context, Gate& gate, const Program& checked, const Geometry& geometry,
             std::span<const LaunchArgument> arguments, const Program* plain = nullptr,
             std::span<const CheckedBuffer> given = {}, std::vector<AccessPattern>* accesses = nullptr);

/// The parameter's name, or else its number.
std::string name_of_argument(const Program& program, std::size_t argument);

}  // namespace kernlink
