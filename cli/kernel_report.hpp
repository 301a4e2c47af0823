#pragma once

#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "kernlink/kernel.hpp"

// What `run` and `compile` share.
namespace cli {

using Json = nlohmann::ordered_json;

kl::KernelOptions kernel_options(const SourceOptions& options);

/// Prints the compiler's warnings on stderr.
void report_log(const std::string& log);
/// Sends all else that goes to stdout, as a kernel's printf does, to stderr from now on.
void keep_stdout_for_json();
/// Bytes that are not UTF-8, as a driver or a file name may have, are replaced.
void print_json(const Json& value);

Json to_json(const kl::Timing& timing);
Json to_json(const kl::Variant& variant);
Json to_json(const kl::CheckError& error);
/// Nested lists, with null for what is not finite.
Json to_json(const kl::HostArray& array);

std::string describe(const kl::Timing& timing);
/// A line for each variant.
std::string describe(const kl::Tuning& tuning);

}  // namespace cli
