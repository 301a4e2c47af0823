#include "print.hpp"

#include <cstdio>
#include <kernlink/io.hpp>

namespace cli {

void print(std::string_view label, const kl::HostView& data) {
  // `main` reports a stream that has failed.
  const auto write = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); };
  write(label);
  kl::detail::print_values(data, label.size(), write);
  write("\n");
}

std::string text_of(const kl::HostView& data) {
  std::string text;
  kl::detail::print_values(data, 0, [&](std::string_view part) { text += part; });
  return text + '\n';
}

}  // namespace cli
