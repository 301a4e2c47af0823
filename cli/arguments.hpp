#pragma once

#include <string>
#include <variant>
#include <vector>

#include "commands.hpp"
#include "kernlink/kernel.hpp"
#include "kernlink/texture.hpp"

namespace cli {

/// One of a kernel's arguments. Unlike `kl::Argument`, it owns its data.
using Value = std::variant<kl::Scalar, std::vector<kl::Scalar>, kl::HostArray, kl::Local, std::nullptr_t,
                           kl::Struct, kl::Texture, kl::Surface, kl::Sampler>;

/// One value for each of the kernel's parameters. Throws ArgumentError, naming the argument, and FileError.
std::vector<Value> parse_arguments(const std::vector<std::string>& words, const kl::KernelInfo& kernel,
                                   const SourceOptions& source);

}  // namespace cli
