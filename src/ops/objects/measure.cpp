// The table of objects: which columns and rows it has, and in what units.
#include <cmath>

#include "base/image_properties.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/objects/properties.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink::image {
namespace {

constexpr std::string_view of_intensity = "sum mean minimum maximum deviation";

/// None if the image has no size for its pixels.
std::optional<PixelSize> pixel_size_of(const Scene& scene, const std::optional<ImageProperties>& image) {
  if (!image) return {};
  const std::vector<ImageAxis> all = image->all_axes();
  const ImageAxis& last = all.at(scene.axes.back());
  if (last.spacing <= 0) return {};
  PixelSize size{.unit = last.unit};
  const std::optional<Unit> unit = unit_of_length(last.unit);
  if (unit) size.unit = unit->symbol;
  for (const int position : scene.axes) {
    const ImageAxis& axis = all.at(position);
    std::optional<double> side = unit ? spacing_in(axis, unit->size) : std::nullopt;
    if (axis.unit == last.unit && axis.spacing > 0) side = axis.spacing;
    if (!side) {
      fail("image.measure: the image has a pixel size along {}, but none like it along {}; give `spacing`",
           last.name, axis.name);
    }
    size.sides.push_back(*side);
  }
  return size;
}

std::vector<std::string> properties_for(const Scene& scene, const std::vector<std::string>& asked,
                                        bool has_intensity, const PixelSize& size) {
  const std::vector<std::string_view> all =
      split("label area centroid box sum mean minimum maximum deviation perimeter axes eccentricity", ' ');
  const bool has_perimeter =
      scene.planes.rank == 2 && std::abs(size.sides[0] - size.sides[1]) <= 1e-6 * size.sides[0];
  std::vector<std::string> wanted;
  for (const std::string_view name :
       asked.empty() ? all : std::vector<std::string_view>(asked.begin(), asked.end())) {
    const std::string known(all[choice_of(name, all, "image.measure: a property")]);
    const bool lacks_intensity = among(known, of_intensity) && !has_intensity;
    const bool applies = !lacks_intensity && (known != "perimeter" || has_perimeter);
    if (!applies && !asked.empty()) {
      fail("image.measure: '{}' needs {}", known,
           lacks_intensity ? "an `intensity` image" : "a plane of square pixels");
    }
    if (applies && std::ranges::count(wanted, known) == 0) wanted.push_back(known);
  }
  return wanted;
}

/// A view of each channel, if `intensity` has one more axis than `labels`.
std::vector<Array> channel_views(const Array& intensity, const Array& labels) {
  const Subject own(intensity, "image.measure");
  const Array whole = own.dtype.width() > 1 ? own.samples : intensity;
  if (whole.ndim() != labels.ndim() + 1) return {};
  const int last = whole.ndim() - 1, axis = own.image ? find_axis(*own.image, 'C').value_or(last) : last;
  if (reduced_shape(whole.shape(), std::array{axis}, false) != labels.shape()) {
    fail(
        "image.measure: `intensity` has shape {}, but the labels have shape {}; a plain array's channels go "
        "last",
        shape_text(whole.shape()), shape_text(labels.shape()));
  }
  std::vector<Array> channels;
  channels.reserve(whole.shape()[axis]);
  for (std::int64_t index = 0; index < whole.shape()[axis]; ++index)
    channels.push_back(part_along(whole, axis, index));
  return channels;
}

/// The rows of one page, with the `wanted` properties.
Columns rows_of(const Scene& scene, Array labels, const Columns& channels,
                const std::vector<std::string>& wanted, const PixelSize& size) {
  const Array lowest = min(labels), highest = max(labels);
  if (lowest.item<double>() < 0)
    fail("image.measure: labels must not be negative, but one is {}", scalar_text(lowest.item()));
  Array names;
  if (highest.item<double>() >
      static_cast<double>(std::min<std::int64_t>(labels.size() + 65536, INT32_MAX))) {
    // Labels that lie far apart are numbered first.
    names = unique(concat({zeros({1}, beside(labels, labels.dtype())), flat(labels)}));
    labels = searchsorted(names, labels);
  } else {
    names = positions_beside(labels, highest.item<std::int64_t>() + 1);
  }
  auto [found, pixels] = properties_of(scene, labels, names.size(), channels, wanted, size);
  found["label"] = {{"label", names.astype(names.dtype() == uint64 ? uint64 : int64)}};
  // Labels are mostly numbered with no gap, and then all rows but the background's are kept.
  const Array is_present = pixels > 0;
  const bool has_gaps = !all(is_present(Slice{1, {}})).item<bool>();
  const Array present = has_gaps ? positions_of(is_present, scene.name()) : Array();
  Columns rows;
  for (const std::string& property : wanted) {
    for (const auto& [name, column] : found.at(property))
      rows.emplace_back(name,
                        has_gaps ? picked(column, present, scene.name()) : copied(column(Slice{1, {}})));
  }
  return rows;
}

}  // namespace

Table measure(const Array& labels, const std::optional<Array>& intensity, const MeasureOptions& options) {
  // Each is an image, with the ending of its columns' names.
  Columns channels;
  if (intensity) {
    for (const Array& channel : channel_views(without_alpha(*intensity), without_alpha(labels)))
      channels.emplace_back(fmt::format("_{}", channels.size()), channel);
    if (channels.empty()) channels.emplace_back("", without_alpha(*intensity));
  }
  const std::optional<Array> model = channels.empty() ? std::nullopt : std::optional(channels[0].second);
  const Scene scene(with_axes_from(labels, {model}), "image.measure", options.axes, 1);
  if (!scene.values.dtype().is_integer()) {
    fail("image.measure takes integer labels, not {}; `image.label` numbers the objects of a mask",
         scene.values.dtype().name());
  }
  if (labels.size() == 0) fail("image.measure: shape {} has no pixels", shape_text(labels.shape()));
  if (std::ranges::max(scene.planes.volume.extent) > INT32_MAX)
    fail("image.measure: shape {} is past the limit of 2^31 pixels a side", shape_text(labels.shape()));
  for (auto& [ending, values] : channels) {
    values = scene.matching(values, "intensity");
    values = as_type(values, values.dtype() == bool_ ? uint8 : working_type_of(values.dtype()));
  }
  std::optional<PixelSize> size =
      options.spacing ? PixelSize{scene.spacing(*options.spacing)} : pixel_size_of(scene, scene.own.image);
  if (!size && model) size = pixel_size_of(scene, model->image());
  if (size && among(size->unit.empty() ? "px" : size->unit, "px pixel pixels") &&
      std::ranges::count(size->sides, 1) == std::ssize(size->sides))
    size.reset();
  if (!size) size = {std::vector<double>(scene.axes.size(), 1), "px"};
  const std::vector<std::string> wanted =
      properties_for(scene, options.properties, intensity.has_value(), *size);

  return scene.needing(channels.empty() ? 0 : static_cast<double>(channels[0].second.dtype().size()), [&] {
    const std::int64_t pages = scene.planes.volume.pages;
    std::vector<Columns> parts;
    for (std::int64_t page = 0; page < pages; ++page) {
      const auto page_of = [&](const Array& array) {
        return pages > 1 ? array.reshape({pages, -1})(page) : array;
      };
      Columns own = channels;
      for (auto& [ending, values] : own) values = page_of(values);
      Columns& rows = parts.emplace_back(rows_of(scene, page_of(scene.values), own, wanted, *size));
      if (pages > 1)
        rows.emplace(rows.begin(), "page", full(rows[0].second.shape(), page, beside(labels, int64)));
    }
    Table table{parts[0], size->unit};
    std::vector<Array> all;
    for (std::size_t index = 0; index < table.columns.size(); ++index) {
      std::vector<Array> pieces(pages);
      std::ranges::transform(parts, pieces.begin(), [&](const Columns& rows) { return rows[index].second; });
      all.push_back(table.columns[index].second = pages > 1 ? concat(pieces) : pieces[0]);
    }
    evaluate(all);
    return table;
  });
}

}  // namespace kernlink::image
