#include "structs.hpp"

#include <cstring>
#include <fstream>
#include <sstream>

#include "kernel_report.hpp"
#include "literals.hpp"

namespace cli {
namespace {

/// With these, g++, Clang and NVRTC refuse a number that does not fit its member.
constexpr std::string_view refusing_narrowing = R"(
#ifdef __CUDACC_RTC__
#pragma nv_diag_error 68, 69
#else
#pragma GCC diagnostic error "-Wnarrowing"
#endif
#ifdef __clang__
#pragma clang diagnostic error "-Wconstant-conversion"
#pragma clang diagnostic error "-Wliteral-conversion"
#endif
)";

/// How many structs there are. The text goes into source, so it may hold only numbers, braces and commas.
std::int64_t count_structs(std::string_view text) {
  std::int64_t count = 0, depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of("{},", at), text.size());
    const std::string_view word = trimmed(text.substr(at, end - at));
    const auto number = word.empty() ? std::nullopt : parse_number(word);
    if (!word.empty() && (depth == 0 || !number || number->dtype().is_complex()))
      wrong_usage("a struct is written {{1, 2.5}}, with a number for each member, but this has `{}`", word);
    if (text.substr(end).starts_with('{') && depth++ == 0) ++count;
    if (text.substr(end).starts_with('}') && --depth < 0) break;
    at = end + 1;
  }
  if (depth != 0 || count == 0) wrong_usage("the braces of `{}` do not pair", text);
  return count;
}

}  // namespace

kl::HostArray parse_structs(std::string_view text, const kl::Parameter& parameter,
                            const SourceOptions& source, const kl::KernelInfo& kernel) {
  const bool is_list = text.starts_with('[') && text.ends_with(']');
  if (is_list) text = text.substr(1, text.size() - 2);
  const std::int64_t count = count_structs(text);
  if (parameter.kind == kl::Parameter::Kind::value && count != 1)
    wrong_usage("`{}` takes one struct", parameter.type);

  std::string type = parameter.type;
  for (const std::string_view word : {"__global ", "__constant ", "const ", "*"}) {
    if (const std::size_t at = word == "*"              ? type.rfind(word)
                               : type.starts_with(word) ? 0
                                                        : type.npos;
        at != type.npos)
      type.erase(at, word.size());
  }
  const bool is_cuda = kernel.device.info().language == kl::Language::cuda;
  kl::KernelOptions options = kernel_options(source);
  options.name = "kl_make_structs";
  options.include_dirs.insert(options.include_dirs.begin(),
                              std::filesystem::absolute(source.file).parent_path());
  const std::string declarations = (std::ostringstream() << std::ifstream(source.file).rdbuf()).str();
  const std::string maker = fmt::format(
      "{0}\n{6}{1} void kl_make_structs({2} {3}* kl_out) {{\n  const {3} kl_given[] = {{{4}}};\n"
      "  for (int kl_at = 0; kl_at < {5}; ++kl_at) kl_out[kl_at] = kl_given[kl_at];\n}}\n",
      declarations, is_cuda ? "__global__" : "__kernel", is_cuda ? "" : "__global", type, text, count,
      refusing_narrowing);

  kl::HostArray bytes(kl::uint8, {count, parameter.size});
  std::memset(bytes.data(), 0, bytes.nbytes());
  try {
    kl::Kernel(maker, options)
        .with({.threads = 1, .block = 1, .device = kernel.device, .check = false})(
            bytes.values<std::uint8_t>());
  } catch (const kl::CompileError& error) {
    wrong_usage("`{}` does not fit `{}`:\n{}", text, type, error.what());
  }
  return bytes;
}

}  // namespace cli
