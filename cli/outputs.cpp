#include "outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <set>
#include <system_error>

#include "literals.hpp"

namespace cli {
namespace {

namespace fs = std::filesystem;

bool is_picture(const fs::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg";
}

Output parse_output(const std::string& word) {
  const auto end =
      std::ranges::find_if(word, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
  if (end == word.begin() || end == word.end() || *end != '=') return {.path = word};
  return {.name = std::string(word.begin(), end), .path = std::string(end + 1, word.end())};
}

/// `target` is `path` with its links followed.
void check_writable(const fs::path& path, const fs::path& target) {
  const auto refuse = [&](const std::string& cause) {
    throw kl::FileError(fmt::format("cannot write {}: {}", path.string(), cause));
  };
  std::error_code ignored;
  const fs::path folder = target.parent_path();
  const bool exists = fs::exists(target, ignored);
  if (!fs::is_directory(folder, ignored)) refuse("there is no folder " + folder.string());
  if (exists && !fs::is_regular_file(target, ignored)) refuse("it is not a regular file");
  if (access(folder.c_str(), W_OK | X_OK) != 0 || (exists && access(target.c_str(), W_OK) != 0)) {
    refuse(std::generic_category().message(errno));
  }
}

}  // namespace

std::string extension_of(const fs::path& path) { return in_lower_case(path.extension().string()); }

std::vector<Output> parse_outputs(const std::vector<std::string>& words) {
  std::vector<Output> outputs;
  std::set<fs::path> targets;
  for (const std::string& word : words) {
    const fs::path& path = outputs.emplace_back(parse_output(word)).path;
    kl::detail::require_writable_format(path);
    std::error_code error;
    const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
    if (error) throw kl::FileError(fmt::format("cannot write {}: {}", path.string(), error.message()));
    if (!targets.insert(target).second) wrong_usage("-o names {} twice", path.string());
    check_writable(path, target);
  }
  return outputs;
}

std::vector<std::size_t> match_outputs(const std::vector<Output>& outputs,
                                       const std::vector<std::string>& names) {
  if (!outputs.empty() && names.empty()) {
    wrong_usage("-o has nothing to write: the kernel has no buffer that is not const");
  }
  std::vector<std::size_t> remaining;
  for (std::size_t position = 0; position < names.size(); ++position) {
    const auto claims = [&](const Output& each) {
      return !each.name.empty() && each.name == names[position];
    };
    if (std::ranges::none_of(outputs, claims)) remaining.push_back(position);
  }
  const std::size_t unnamed = std::ranges::count(outputs, std::string(), &Output::name);
  std::vector<std::size_t> positions;
  std::size_t next = 0;
  for (const Output& output : outputs) {
    if (!output.name.empty()) {
      const auto found = std::ranges::find(names, output.name);
      if (found == names.end()) {
        wrong_usage("-o {}={}: there is no such result; the results are `{}`", output.name,
                    output.path.string(), fmt::join(names, "`, `"));
      }
      positions.push_back(found - names.begin());
    } else if (names.size() == 1) {
      positions.push_back(0);
    } else if (unnamed == remaining.size()) {
      positions.push_back(remaining[next++]);
    } else {
      wrong_usage("-o {0}: the results are `{1}`; say which one, as in -o {2}={0}", output.path.string(),
                  fmt::join(names, "`, `"), names.back());
    }
  }
  return positions;
}

void check_format(const Output& output, const kl::Shape& shape, const kl::WriteOptions& options) {
  if (!is_picture(output.path)) return;
  const kl::DType type = options.dtype.value_or(kl::uint8).component();
  if (type != kl::uint8 && (type != kl::uint16 || extension_of(output.path) != ".png")) {
    wrong_usage("-o {}: --dtype is {}, but PNG holds uint8 or uint16, and JPEG uint8", output.path.string(),
                type.name());
  }
  const std::size_t axes = shape.size() - (shape.size() >= 3 && shape.back() <= 4 ? 1 : 0);
  const auto is_one = [](std::int64_t extent) { return extent == 1; };
  if (axes >= 2 && std::all_of(shape.begin(), shape.begin() + axes - 2, is_one) &&
      std::ranges::count(shape, 0) == 0)
    return;
  wrong_usage(
      "-o {}: a picture is height x width [x 1 to 4 channels], but the result has shape ({}); "
      ".npy holds any shape",
      output.path.string(), fmt::join(shape, ", "));
}

}  // namespace cli
