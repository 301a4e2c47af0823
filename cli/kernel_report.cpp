#include "kernel_report.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace cli {
namespace {

int json_descriptor = STDOUT_FILENO;

std::vector<std::int64_t> axes_of(const kl::Dimensions& size) {
  std::vector<std::int64_t> axes{size.x, size.y, size.z};
  axes.resize(size.rank);
  return axes;
}

Json place_json(const kl::CheckError::Place& place) {
  return {{"file", place.file}, {"line", place.line}, {"thread", place.thread}, {"block", place.block}};
}

template <class T>
Json nested(std::span<const std::int64_t> shape, const T*& next) {
  if (shape.empty()) return *next++;
  Json list = Json::array();
  for (std::int64_t at = 0; at < shape[0]; ++at) list.push_back(nested(shape.subspan(1), next));
  return list;
}

template <class T>
Json nested(const kl::HostView& data) {
  const std::vector<T> values = data.get<T>();
  const T* next = values.data();
  return nested(data.shape(), next);
}

}  // namespace

kl::KernelOptions kernel_options(const SourceOptions& options) {
  kl::KernelOptions result{.name = options.kernel,
                           .include_dirs = {options.include_dirs.begin(), options.include_dirs.end()},
                           .options = options.compiler_options,
                           .signature = options.signature};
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

void report_log(const std::string& log) {
  if (log.find("warning") != log.npos) fmt::print(stderr, "{}\n", log);
}

void keep_stdout_for_json() {
  json_descriptor = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

void print_json(const Json& value) {
  if (dprintf(json_descriptor, "%s\n", value.dump(2, ' ', false, Json::error_handler_t::replace).c_str()) < 0)
    throw kl::FileError("cannot write to standard output: " + std::generic_category().message(errno));
}

Json to_json(const kl::Timing& timing) {
  return {{"median_ms", timing.median_ms},
          {"min_ms", timing.min_ms},
          {"max_ms", timing.max_ms},
          {"launches", timing.launches}};
}

Json to_json(const kl::Variant& variant) {
  return {{"block", variant.block.rank > 0 ? Json(axes_of(variant.block)) : Json()},
          {"defines", variant.defines},
          {"time", variant.timing ? to_json(*variant.timing) : Json()},
          {"failure", variant.timing ? Json() : Json(variant.failure)}};
}

Json to_json(const kl::CheckError& error) {
  const kl::CheckError::Report& report = error.report();
  Json all{{"kind", report.kind},
           {"message", error.what()},
           {"kernel", report.kernel},
           {"parameter", report.parameter.empty() ? Json() : Json(report.parameter)},
           {"index", report.index ? Json(*report.index) : Json()}};
  const Json place = place_json(report.place.value_or(kl::CheckError::Place()));
  for (const auto& [key, value] : place.items()) all[key] = report.place ? value : Json();
  all["other"] = report.other ? place_json(*report.other) : Json();
  return all;
}

Json to_json(const kl::HostArray& array) {
  const kl::DType type = array.dtype();
  if (type.is_complex()) {
    kl::Shape shape = array.shape();
    shape.push_back(2);
    return nested<double>({array.data(), type == kl::complex64 ? kl::float32 : kl::float64, shape});
  }
  return type.is_floating()   ? nested<double>(array)
         : type == kl::uint64 ? nested<std::uint64_t>(array)
                              : nested<std::int64_t>(array);
}

std::string describe(const kl::Timing& timing) {
  return fmt::format("{:.4g} ms (median of {} launches, from {:.4g} to {:.4g})", timing.median_ms,
                     timing.launches, timing.min_ms, timing.max_ms);
}

std::string describe(const kl::Tuning& tuning) {
  std::vector<std::string> choices;
  std::size_t width = 0;
  for (const kl::Variant& variant : tuning.variants) {
    std::string& choice = choices.emplace_back(
        variant.block.rank > 0 ? fmt::format("block={} ", fmt::join(axes_of(variant.block), "x")) : "");
    for (const auto& [macro, value] : variant.defines) choice += fmt::format("{}={} ", macro, value);
    width = std::max(width, choice.size());
  }
  std::string text;
  for (std::size_t at = 0; at < choices.size(); ++at) {
    const kl::Variant& variant = tuning.variants[at];
    text += fmt::format(
        "{:<{}} {}{}\n", choices[at], width,
        variant.timing ? fmt::format("{:.4g} ms", variant.timing->median_ms) : "failed: " + variant.failure,
        &variant == &tuning.best() ? "  best" : "");
  }
  return text;
}

}  // namespace cli
