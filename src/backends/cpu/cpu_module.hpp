#pragma once

#include <memory>
#include <string>

#include "backends/cpu/fibers.hpp"
#include "device/backend.hpp"

namespace kernlink::cpu {

inline constexpr std::int64_t max_block_threads = 1024;

using Imports = std::function<Address(std::string_view symbol)>;

/// A module whose launches run at once, on all cores. They use `stacks`, so they must come one at a time.
/// `imports` gives the address of each variable that the image leaves to its program, and 0 for other
/// symbols.
std::unique_ptr<Module> load_module(const CompileRequest& request, const Binary& binary, std::string name,
                                    Stacks& stacks, const Imports& imports = {});

}  // namespace kernlink::cpu
