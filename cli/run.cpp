#include "arguments.hpp"
#include "commands.hpp"
#include "literals.hpp"
#include "outputs.hpp"
#include "print.hpp"

namespace cli {
namespace {

kl::Dimensions dimensions(std::string_view option, const std::optional<std::string>& text) {
  if (!text) return {};
  const kl::Shape sizes = parse_extents(*text).value_or(kl::Shape());
  switch (sizes.size()) {
    case 1: return {sizes[0]};
    case 2: return {sizes[0], sizes[1]};
    case 3: return {sizes[0], sizes[1], sizes[2]};
    default:
      wrong_usage("{} takes one to three sizes, x first, such as 256 or 16x16, not `{}`", option, *text);
  }
}

kl::LaunchOptions launch_options(const RunOptions& options, std::optional<kl::Device> device) {
  const auto shared = parse_count(options.shared);
  if (!shared) wrong_usage("--shared takes a number of bytes, not `{}`", trimmed(options.shared));
  return {.threads = dimensions("--threads", options.threads),
          .grid = dimensions("--grid", options.grid),
          .block = dimensions("--block", options.block),
          .shared = *shared,
          .device = device};
}

kl::KernelOptions kernel_options(const RunOptions& options) {
  kl::KernelOptions result{.name = options.kernel,
                           .include_dirs = {options.include_dirs.begin(), options.include_dirs.end()}};
  for (const std::string& define : options.defines) {
    const std::size_t equals = define.find('=');
    result.defines[define.substr(0, equals)] = equals == std::string::npos ? "1" : define.substr(equals + 1);
  }
  if (options.precision == "single") {
    result.precision = kl::Precision::single;
  } else if (options.precision == "double") {
    result.precision = kl::Precision::double_;
  } else if (options.precision) {
    wrong_usage("--precision is single or double, not `{}`", *options.precision);
  }
  return result;
}

void print_results(const kl::Results& results) {
  for (std::size_t position = 0; position < results.size(); ++position) {
    const std::string& name = results.name(position);
    const std::string label = name.empty() ? fmt::format("result {} = ", position + 1) : name + " = ";
    print(results.size() == 1 ? "" : label, results[position].host());
  }
}

/// A failure is only reported, so that it does not cost the other outputs.
bool try_write(const Output& output, const kl::HostView& data, const kl::WriteOptions& options) {
  try {
    kl::write(output.path, data, options);
    return true;
  } catch (const kl::Error& error) {
    report(error.what());
    return false;
  }
}

}  // namespace

int run(const RunOptions& options, std::optional<kl::Device> device) {
  const kl::LaunchOptions launch = launch_options(options, device);
  const kl::WriteOptions writing{.dtype = options.dtype, .clip = options.clip};
  const std::vector<Output> outputs = parse_outputs(options.outputs);

  const kl::Kernel kernel = kl::Kernel::from_file(options.source, kernel_options(options));
  const kl::KernelInfo info = kernel.info(device);
  const std::vector<Value> values = parse_arguments(options.arguments, info);
  std::vector<kl::Argument> arguments;
  std::vector<std::string> result_names;
  std::vector<kl::Shape> result_shapes;
  for (std::size_t index = 0; index < values.size(); ++index) {
    std::visit([&](const auto& value) { arguments.emplace_back(value); }, values[index]);
    if (!info.parameters[index].writable) continue;
    result_names.push_back(info.parameters[index].name);
    result_shapes.push_back(std::get<kl::HostArray>(values[index]).shape());
  }
  const std::vector<std::size_t> positions = match_outputs(outputs, result_names);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    check_format(outputs[index], result_shapes[positions[index]], writing);
  }

  const kl::Results results = kernel.with(launch).launch(arguments);
  // With nothing to come back the launch has not waited, so its faults and its printf are still to come.
  kl::synchronize(info.device);
  if (outputs.empty()) print_results(results);
  int status = 0;
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (!try_write(outputs[index], results[positions[index]].host(), writing)) status = failure_status;
  }
  return status;
}

}  // namespace cli
