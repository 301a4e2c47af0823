#pragma once

#include <memory>
#include <string>

#include "backends/cpu/fibers.hpp"
#include "device/backend.hpp"

namespace kernlink::cpu {

inline constexpr std::int64_t max_block_threads = 1024;

/// A module whose launches run at once, on all cores. They use `stacks`, so they must come one at a time.
std::unique_ptr<Module> load_module(const CompileRequest& request, const Binary& binary, std::string name,
                                    Stacks& stacks);

}  // namespace kernlink::cpu
