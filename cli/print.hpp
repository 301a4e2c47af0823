#pragma once

#include <string_view>

#include "errors.hpp"
#include "kernlink/host_array.hpp"

namespace cli {

/// Prints `label`, and then every value as nested lists with a row a line. Floats get the fewest digits that
/// read back as the same number.
void print(std::string_view label, const kl::HostView& data);

/// The same, as a string.
std::string text_of(const kl::HostView& data);

}  // namespace cli
