// `kernlink compile` and `kernlink cache`.
#include <fmt/format.h>

#include "kernel_report.hpp"
#include "kernlink/io.hpp"
#include "literals.hpp"
#include "outputs.hpp"

namespace cli {
namespace {

/// A kernel's signature and its use of resources, as far as its compiler tells.
Json account_of(const std::string& name, const std::vector<kl::Parameter>& parameters) {
  Json account{{"name", name}, {"parameters", Json::array()}};
  for (const kl::Parameter& each : parameters)
    account["parameters"].push_back({{"name", each.name}, {"type", each.type}});
  return account;
}

void print_account(const Json& account) {
  std::vector<std::string> parameters;
  for (const Json& each : account["parameters"])
    parameters.emplace_back(trimmed(each["type"].get<std::string>() + " " + each["name"].get<std::string>()));
  const std::string name = account["name"];
  fmt::print("{}({})\n", name.substr(0, name.find('(')), fmt::join(parameters, ", "));
  for (const auto& [key, label] : {std::pair("registers", "registers a thread"),
                                   {"static_shared_bytes", "bytes of static shared memory"},
                                   {"private_bytes", "bytes of local memory a thread"},
                                   {"spilled_bytes", "bytes spilled from registers"},
                                   {"max_block_threads", "threads in a block at most"}}) {
    if (account.contains(key)) fmt::print("  {:>6} {}\n", account[key].get<std::int64_t>(), label);
  }
}

}  // namespace

int compile(const CompileOptions& options, std::optional<kl::Device> device) {
  const std::string extension = options.output ? extension_of(*options.output) : "";
  if (options.output && extension != ".ptx" && extension != ".cubin")
    wrong_usage("-o takes a .ptx or a .cubin file, not `{}`", *options.output);
  if (options.output && !options.architecture) wrong_usage("-o needs an architecture, such as --arch sm_90");
  if (options.architecture && device) wrong_usage("give --arch or --device, not both");
  kl::KernelOptions chosen = kernel_options(options.source);
  std::vector<std::string> names;
  if (chosen.name.empty()) names = kl::kernel_names(options.source.file, chosen);
  // With none found, the kernel's own error says why.
  if (names.empty()) names = {chosen.name};

  Json accounts = Json::array();
  std::vector<kl::CompiledKernel> compiled;
  std::string last_log, last_error;
  for (const std::string& name : names) {
    chosen.name = name;
    const kl::Kernel kernel = kl::Kernel::from_file(options.source.file, chosen);
    std::string log;
    try {
      if (options.architecture) {
        const kl::CompiledKernel& it = compiled.emplace_back(kernel.compile_for(*options.architecture));
        accounts.emplace_back(account_of(it.name, it.parameters))
            .update({{"symbol", it.symbol},
                     {"architecture", it.architecture},
                     {"registers", it.registers},
                     {"static_shared_bytes", it.static_shared_bytes},
                     {"private_bytes", it.private_bytes},
                     {"spilled_bytes", it.spilled_bytes}});
        log = it.build_log;
      } else {
        const kl::KernelInfo it = kernel.info(device);
        Json& account = accounts.emplace_back(account_of(it.name, it.parameters));
        account.update({{"device", it.device.name()},
                        {"static_shared_bytes", it.static_shared_bytes},
                        {"max_block_threads", it.max_block_threads}});
        if (it.registers) account["registers"] = *it.registers;
        if (it.private_bytes) account["private_bytes"] = *it.private_bytes;
        log = it.build_log;
      }
    } catch (const kl::CompileError& error) {
      // One fault in a file is the same for each of its kernels.
      const std::string_view message = error.what(),
                             cause = message.substr(std::min(message.find('\n'), message.size()));
      report(cause == last_error ? fmt::format("nor does {}", name) : message);
      last_error = cause;
      continue;
    }
    if (log != last_log) report_log(last_log = log);
    if (!options.json) print_account(accounts.back());
  }
  if (options.json) print_json({{"kernels", accounts}});
  if (accounts.size() < names.size()) return failure_status;
  if (!options.output) return 0;
  for (const kl::CompiledKernel& each : compiled) {
    if (compiled[0].ptx.find(".entry " + each.symbol + "(") == std::string::npos)
      wrong_usage("`{}` and `{}` compile apart, so one file cannot hold both; choose one with --kernel",
                  compiled[0].name, each.name);
  }
  kl::detail::write_text(*options.output, extension == ".ptx" ? compiled[0].ptx : compiled[0].cubin);
  return 0;
}

int cache(const CacheOptions& options) {
  if (options.clear || options.action == "clear") kl::clear_cache();
  const kl::CacheInfo info = kl::cache_info();
  if (options.json) {
    print_json({{"folder", info.folder.empty() ? Json() : Json(info.folder.string())},
                {"entries", info.entries},
                {"bytes", info.bytes},
                {"limit_bytes", info.limit_bytes}});
  } else if (info.folder.empty()) {
    fmt::print("There is no cache, since neither KERNLINK_CACHE_DIR nor HOME is set.\n");
  } else {
    fmt::print("{}\n{} kernel{}, {:.1f} of {} MiB\n", info.folder.string(), info.entries,
               info.entries == 1 ? "" : "s", static_cast<double>(info.bytes) / (1 << 20),
               info.limit_bytes >> 20);
  }
  return 0;
}

}  // namespace cli
