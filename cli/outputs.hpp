#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "errors.hpp"
#include "kernlink/io.hpp"

// The `-o` option. Its checks come before the work whose result a mistake would lose.
namespace cli {

struct Output {
  /// Empty where none was given.
  std::string name;
  std::filesystem::path path;
};

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// Reads each `[NAME=]FILE`. Throws ArgumentError for an unknown extension or a file named twice, and
/// FileError for a place that cannot be written.
std::vector<Output> parse_outputs(const std::vector<std::string>& words);

/// For each output, its position among the results that have these `names`. Outputs with no name take the
/// remaining results in order, and so must be as many. Throws ArgumentError.
std::vector<std::size_t> match_outputs(const std::vector<Output>& outputs,
                                       const std::vector<std::string>& names);

/// Throws ArgumentError if the file cannot hold a result of this shape with these options, whatever its
/// values.
void check_format(const Output& output, const kl::Shape& shape, const kl::WriteOptions& options);

}  // namespace cli
