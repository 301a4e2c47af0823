#include <fmt/format.h>

#include <algorithm>

#include "kernel_report.hpp"

namespace cli {
namespace {

struct Survey {
  std::vector<kl::Device> devices;
  std::vector<kl::AbsentDevice> absent;
  std::optional<kl::Device> default_device;
  std::string why_no_default;
};

Survey take_survey(std::optional<kl::Device> only) {
  Survey survey = only ? Survey{.devices = {*only}} : Survey{kl::devices(), kl::absent_devices()};
  // The list is needed most when KERNLINK_DEVICE is wrong or no device works.
  try {
    survey.default_device = kl::default_device();
  } catch (const kl::Error& error) {
    survey.why_no_default = error.what();
  }
  return survey;
}

Json device_json(const kl::DeviceInfo& info) {
  Json details = Json::object();
  for (const auto& [name, value] : info.details) details[name] = value;
  Json routines = Json::array();
  for (const auto& [name, provider, reason] : kl::routines(info.name)) {
    routines.push_back({{"name", name}, {"provider", provider}, {"reason", reason}});
  }
  return {{"name", info.name},
          {"model", info.model},
          {"vendor", info.vendor},
          {"driver", info.driver},
          {"compiler", info.compiler},
          {"gpu", info.gpu},
          {"language", info.language == kl::Language::cuda ? "cuda" : "opencl"},
          {"float64", info.float64},
          {"memory_bytes", info.memory_bytes},
          {"max_allocation_bytes", info.max_allocation_bytes},
          {"compute_units", info.compute_units},
          {"warp_size", info.warp_size},
          {"max_block_threads", info.max_block_threads},
          {"max_block", info.max_block},
          {"max_grid", info.max_grid},
          {"shared_memory_bytes", info.shared_memory_bytes},
          {"details", details},
          {"routines", routines}};
}

void print_survey(const Survey& survey) {
  Json all{{"version", kl::version()},
           {"default", survey.default_device ? Json(survey.default_device->name()) : Json()},
           {"devices", Json::array()},
           {"absent_devices", Json::array()}};
  for (const kl::Device device : survey.devices) all["devices"].push_back(device_json(device.info()));
  for (const auto& [name, reason] : survey.absent) {
    all["absent_devices"].push_back({{"name", name}, {"reason", reason}});
  }
  print_json(all);
}

std::string size_text(std::int64_t bytes) {
  const int unit = bytes >= 1 << 30 ? 3 : bytes >= 1 << 20 ? 2 : 1;
  return fmt::format("{:.4g} {}iB", static_cast<double>(bytes) / (1 << (10 * unit)), " KMG"[unit]);
}

void print_device(const kl::DeviceInfo& info, bool is_default) {
  std::vector<std::pair<std::string, std::string>> rows{
      {"kind", info.gpu ? "GPU" : "CPU"},
      {"vendor", info.vendor},
      {"driver", info.driver},
      {"compiler", info.compiler},
      {"kernels", info.language == kl::Language::cuda ? "CUDA C++" : "OpenCL C"},
      {"float64", info.float64 ? "yes" : "no"},
      {"memory", size_text(info.memory_bytes)},
      {"largest array", size_text(info.max_allocation_bytes)},
      {"compute units", fmt::to_string(info.compute_units)},
      {"warp size", info.warp_size > 0 ? fmt::to_string(info.warp_size) : ""},
      {"largest block",
       fmt::format("{} threads, within {}", info.max_block_threads, fmt::join(info.max_block, " x "))},
      {"largest grid", fmt::format("{}", fmt::join(info.max_grid, " x "))},
      {"shared memory", size_text(info.shared_memory_bytes) + " a block"}};
  for (const auto& [name, provider, reason] : kl::routines(info.name)) {
    rows.emplace_back(name, provider.empty() ? "absent: " + reason : provider);
  }
  rows.insert(rows.end(), info.details.begin(), info.details.end());
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  fmt::print("\n{}{}: {}\n", info.name, is_default ? " (default)" : "", info.model);
  for (const auto& [name, value] : rows) {
    if (!value.empty()) fmt::print("  {:<{}}  {}\n", name, width, value);
  }
}

void print_text(const Survey& survey) {
  fmt::print("Kernlink {}\n", kl::version());
  for (const kl::Device device : survey.devices) print_device(device.info(), device == survey.default_device);
  for (const auto& [name, reason] : survey.absent) fmt::print("\n{} is absent: {}\n", name, reason);
}

}  // namespace

int info(const InfoOptions& options, std::optional<kl::Device> device) {
  const Survey survey = take_survey(device);
  if (options.json) {
    print_survey(survey);
  } else {
    print_text(survey);
  }
  if (device || survey.default_device) return 0;
  report("there is no default device: " + survey.why_no_default);
  return failure_status;
}

}  // namespace cli
