#pragma once

#include <string_view>

#include "commands.hpp"
#include "kernlink/kernel.hpp"

namespace cli {

/// The bytes of `{1, 2.5}`, or of a list of such, as the struct that a parameter of `kernel` is or points to.
/// The kernel's own compiler lays them out. Throws ArgumentError.
kl::HostArray parse_structs(std::string_view text, const kl::Parameter& parameter,
                            const SourceOptions& source, const kl::KernelInfo& kernel);

}  // namespace cli
