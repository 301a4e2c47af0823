#include <future>
#include <sstream>
#include <thread>

#include "arguments.hpp"
#include "kernel_report.hpp"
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

/// A size may name a macro that is being tuned, as in `--block TILExTILE`.
kl::LaunchOptions launch_options(const RunOptions& options, const kl::Defines& macros,
                                 std::optional<kl::Device> device) {
  const auto filled = [&](std::optional<std::string> text) {
    // Of two names that start alike, the longer comes later.
    for (auto macro = macros.rbegin(); text && macro != macros.rend(); ++macro) {
      for (std::size_t at = 0; (at = text->find(macro->first, at)) != std::string::npos;
           at += macro->second.size())
        text->replace(at, macro->first.size(), macro->second);
    }
    return text;
  };
  const auto shared = parse_count(*filled(options.shared));
  if (!shared) wrong_usage("--shared takes a number of bytes, not `{}`", trimmed(options.shared));
  return {.threads = dimensions("--threads", filled(options.threads)),
          .grid = dimensions("--grid", filled(options.grid)),
          .block = dimensions("--block", filled(options.block)),
          .shared = *shared,
          .device = device,
          .check = options.check ? std::optional(true) : std::nullopt};
}

kl::TuneOptions tune_options(const RunOptions& options, std::optional<kl::Device> device) {
  kl::TuneOptions tune;
  for (const std::string& word : options.tune) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == word.size())
      wrong_usage("--tune takes block=64,128 or MACRO=1,2,4, not `{}`", word);
    const std::string name = word.substr(0, equals);
    std::istringstream values(word.substr(equals + 1));
    for (std::string value; std::getline(values, value, ',');) {
      if (name == "block") tune.block.push_back(dimensions("--tune block", value));
      if (name != "block") tune.defines[name].emplace_back(trimmed(value));
    }
  }
  if (!tune.block.empty() && (options.block || options.grid))
    wrong_usage("--tune block goes with --threads, not with --block or --grid");
  tune.adjust = [&options, device](const kl::Defines& macros, kl::LaunchOptions& launch) {
    const kl::Dimensions tried = launch.block;
    launch = launch_options(options, macros, device);
    if (!options.block) launch.block = tried;
  };
  return tune;
}

/// Ends the process if it lives too long, since nothing else can stop a kernel.
class Deadline {
 public:
  Deadline(const RunOptions& options, const std::string& kernel) {
    if (!options.timeout) return;
    watcher_ = std::jthread([&options, kernel, done = finished_.get_future()] {
      if (done.wait_for(std::chrono::duration<double>(*options.timeout)) == std::future_status::ready) return;
      const std::string message =
          fmt::format("{} was still running after {} s (--timeout)", kernel, *options.timeout);
      if (options.json)
        print_json({{"error", {{"kind", "timeout"}, {"message", message}, {"kernel", kernel}}}});
      std::fflush(stdout);
      report(message);
      std::_Exit(failure_status);
    });
  }

 private:
  std::jthread watcher_;
  /// Destroying it, which comes first, ends the wait.
  std::promise<void> finished_;
};

void print_results(const std::vector<std::string>& names, const std::vector<kl::HostArray>& results) {
  for (std::size_t position = 0; position < results.size(); ++position) {
    const std::string& name = names[position];
    const std::string label = name.empty() ? fmt::format("result {} = ", position + 1) : name + " = ";
    print(results.size() == 1 ? "" : label, results[position]);
  }
}

/// The results of a launch, less those of null pointers.
std::vector<kl::HostArray> arrays_of(kl::Results results) {
  std::vector<kl::HostArray> arrays;
  for (std::size_t position = 0; position < results.size(); ++position) {
    if (!results[position].is_null()) arrays.push_back(std::move(results[position].host()));
  }
  return arrays;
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

int run_kernel(const RunOptions& options, std::optional<kl::Device> device) {
  const kl::TuneOptions tune = tune_options(options, device);
  kl::KernelOptions chosen = kernel_options(options.source);
  kl::Defines first;
  for (const auto& [macro, choices] : tune.defines) chosen.defines[macro] = first[macro] = choices.front();
  const kl::LaunchOptions launch = launch_options(options, first, device);
  const kl::WriteOptions writing{.dtype = options.dtype, .clip = options.clip};
  const std::vector<Output> outputs = parse_outputs(options.outputs);

  kl::Kernel kernel = kl::Kernel::from_file(options.source.file, chosen).with(launch);
  kernel.compile();
  const kl::KernelInfo info = kernel.info();
  report_log(info.build_log);
  const std::vector<Value> values = parse_arguments(options.arguments, info, options.source);
  std::vector<kl::Argument> arguments;
  std::vector<std::string> result_names;
  std::vector<kl::Shape> result_shapes;
  for (std::size_t index = 0; index < values.size(); ++index) {
    std::visit([&](const auto& value) { arguments.emplace_back(value); }, values[index]);
    if (!info.parameters[index].writable || std::holds_alternative<std::nullptr_t>(values[index])) continue;
    result_names.push_back(info.parameters[index].name);
    result_shapes.push_back(std::get<kl::HostArray>(values[index]).shape());
  }
  std::vector<kl::Texture> surfaces;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto* surface = std::get_if<kl::Surface>(&values[index]);
    if (surface == nullptr) continue;
    surfaces.push_back(surface->texture);
    result_names.push_back(info.parameters[index].name);
    result_shapes.push_back(surface->texture.to_array().shape());
  }
  const std::vector<std::size_t> positions = match_outputs(outputs, result_names);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    check_format(outputs[index], result_shapes[positions[index]], writing);
  }

  Json summary{{"kernel", info.name}, {"device", info.device.name()}};
  std::optional<Deadline> deadline(std::in_place, options, info.name);
  if (!options.tune.empty()) {
    const kl::Tuning tuning = kernel.tune(tune, std::span<const kl::Argument>(arguments));
    for (const kl::Variant& variant : tuning.variants) summary["variants"].push_back(to_json(variant));
    summary["best"] = to_json(tuning.best());
    if (!options.json) fmt::print("{}", describe(tuning));
    kernel = tuning.best().kernel;
  } else if (options.accesses) {
    summary["accesses"] = Json::array();
    for (const kl::AccessPattern& it : kernel.accesses(std::span<const kl::Argument>(arguments))) {
      summary["accesses"].push_back({{"file", it.file},
                                     {"line", it.line},
                                     {"array", it.array},
                                     {"shared", it.shared},
                                     {"writes", it.writes},
                                     {"requests", it.requests},
                                     {"transactions", it.transactions},
                                     {"ideal", it.ideal},
                                     {"wasteful", it.wasteful()}});
      if (!options.json) fmt::print("{}\n", it.text());
    }
  } else if (options.time) {
    const kl::Timing timing = kernel.time(std::span<const kl::Argument>(arguments));
    summary["time"] = to_json(timing);
    if (!options.json) fmt::print("{} on {}: {}\n", info.name, info.device.name(), describe(timing));
  }
  const bool prints = outputs.empty() && !options.time && !options.accesses && options.tune.empty();
  auto results = arrays_of(prints || !outputs.empty() ? kernel.launch(arguments) : kl::Results());
  for (const kl::Texture& surface : surfaces) results.push_back(surface.get());
  // With nothing to come back the launch has not waited, so its faults and its printf are still to come.
  kl::synchronize(info.device);
  deadline.reset();

  if (prints && !options.json) print_results(result_names, results);
  if (prints && options.json) {
    summary["results"] = Json::object();
    for (std::size_t at = 0; at < results.size(); ++at)
      summary["results"][result_names[at].empty() ? std::to_string(at + 1) : result_names[at]] =
          to_json(results[at]);
  }
  if (options.json) print_json(summary);
  int status = 0;
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (!try_write(outputs[index], results[positions[index]], writing)) status = failure_status;
  }
  return status;
}

}  // namespace

int run(const RunOptions& options, std::optional<kl::Device> device) {
  if (options.timeout && !(*options.timeout > 0 && *options.timeout <= 1e9))
    wrong_usage("--timeout takes a positive number of seconds, not {}", *options.timeout);
  if (options.json) keep_stdout_for_json();
  try {
    return run_kernel(options, device);
  } catch (const kl::CheckError& error) {
    if (options.json) print_json({{"error", to_json(error)}});
    throw;
  } catch (const kl::DeviceError& error) {
    if (options.json) print_json({{"error", {{"kind", "device"}, {"message", error.what()}}}});
    throw;
  }
}

}  // namespace cli
