#include "ops/table.hpp"

#include <algorithm>

#include "kernlink/volume.hpp"

namespace kernlink::detail {
namespace {

template <std::size_t count>
std::array<double, count> exactly(const Arguments& given, std::string_view name) {
  const auto numbers = given.get<std::vector<double>>(name);
  if (numbers.size() != count)
    fail("{}: `{}` is {} numbers, not {}", given.name(), name, count, numbers.size());
  std::array<double, count> values{};
  std::ranges::copy(numbers, values.begin());
  return values;
}

Value run_render(const Arguments& given) {
  RenderOptions options;
  const auto read = [&]<class T>(std::string_view name, T& value) {
    value = given.maybe<T>(name).value_or(value);
  };
  read("shape", options.shape);
  read("azimuth", options.azimuth);
  read("elevation", options.elevation);
  read("zoom", options.zoom);
  read("fov", options.fov);
  read("density", options.density);
  read("brightness", options.brightness);
  read("mode", options.mode);
  read("step", options.step);
  if (given.has("spacing")) options.spacing = exactly<3>(given, "spacing");
  if (given.has("window")) options.window = exactly<2>(given, "window");
  if (const auto* name = std::get_if<std::string>(&given["transfer"])) {
    options.transfer = *name;
  } else if (given.has("transfer")) {
    options.transfer = given.get<Array>("transfer");
  }
  const auto* texture = std::get_if<Texture>(&given["volume"]);
  return texture != nullptr ? render_volume(*texture, options)
                            : render_volume(given.get<Array>("volume"), options);
}

}  // namespace

std::vector<Operation> texture_operations() {
  return {
      {"render_volume",
       {{"volume", Takes::volume},
        {"shape", Takes::integers, "(512, 512)"},
        keyword("azimuth", Takes::number, "30"),
        keyword("elevation", Takes::number, "20"),
        keyword("zoom", Takes::number, "1"),
        keyword("fov", Takes::number, "30"),
        keyword("spacing", Takes::numbers),
        keyword("window", Takes::numbers),
        keyword("transfer", Takes::transfer, "'gray'"),
        keyword("density", Takes::number, "20"),
        keyword("brightness", Takes::number, "1"),
        keyword("mode", Takes::text, "'composite'"),
        keyword("step", Takes::number, "1")},
       "An RGB picture of a volume. `transfer` is 'gray', 'bone', 'fire' or rows of RGBA over the values in "
       "`window`; `mode` is 'composite' or 'maximum'.",
       run_render}};
}

}  // namespace kernlink::detail
