// The table of objects. A first pass over the pixels finds what integers can count. Sums of reals take a
// second, in which each label's terms are scaled by what the first has found.
#include <cmath>
#include <map>
#include <numbers>

#include "base/image_properties.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/objects/tally.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink::image {
namespace {

using Columns = std::vector<std::pair<std::string, Array>>;
/// The columns of each property, with an entry for each label from 0.
using Found = std::map<std::string, Columns, std::less<>>;

constexpr std::string_view of_intensity = "sum mean minimum maximum deviation";

/// The size of a pixel along each of a scene's axes.
struct PixelSize {
  std::vector<double> sides;
  std::string unit;
};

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
  if (size.unit.empty() && std::ranges::count(size.sides, 1) == std::ssize(size.sides)) return {};
  return size;
}

/// Measures one page of labels, which are below `count`.
class Page {
 public:
  Page(const Scene& scene, const Array& labels, std::int64_t count, const std::vector<std::string>& wanted,
       const PixelSize& size)
      : scene_(scene),
        labels_(addressable(scene.context, labels)),
        count_(count),
        wanted_(wanted),
        size_(size),
        real_(supported_type(float64, &scene.context)) {}

  /// Each of `channels` is a page of intensities, with the ending of its columns' names.
  Found measured(const Columns& channels) {
    for (std::size_t index = 0; index < std::max<std::size_t>(channels.size(), 1); ++index) {
      const bool has_values = !channels.empty();
      const Array values = has_values ? addressable(scene_.context, channels[index].second) : labels_;
      Tally first(scene_, labels_, values, count_), second(scene_, labels_, values, count_);
      between_.clear(), after_.clear();
      if (index == 0) plan_shape(first, second);
      if (has_values) plan_intensity(first, second, values, channels[index].first);
      first.run();
      for (const auto& step : between_) step();
      second.run();
      for (const auto& step : after_) step();
    }
    return std::move(found_);
  }

  /// The pixels that each label has.
  const Array& pixels() const { return pixels_; }

 private:
  bool wants(std::string_view some) const {
    return std::ranges::any_of(wanted_, [&](const std::string& name) { return among(name, some); });
  }
  int rank() const { return scene_.planes.rank; }
  /// How tally.kl and the columns' names spell an axis.
  std::string letter(int axis) const { return std::string(1, "zyx"[scene_.planes.place_of(axis)]); }
  Array mean_of(const Array& total) const { return total.astype(real_) / pixels_.astype(real_); }

  void plan_shape(Tally& first, Tally& second) {
    between_.emplace_back([this, pixels = first.sum("1")] {
      pixels_ = pixels();
      double volume = 1;
      for (const double side : size_.sides) volume *= side;
      found_["area"] = {{"area", pixels_.astype(real_) * volume}};
    });
    for (int axis = 0; axis < rank() && wants("centroid axes eccentricity"); ++axis) {
      between_.emplace_back([this, axis, total = first.sum(letter(axis))] {
        centres_.push_back(mean_of(total()));
        found_["centroid"].emplace_back("centroid_" + letter(axis), centres_.back() * size_.sides[axis]);
      });
    }
    for (int axis = 0; axis < rank() && wants("box axes eccentricity"); ++axis) {
      between_.emplace_back(
          [this, axis, low = first.greatest("~" + letter(axis)), high = first.greatest(letter(axis))] {
            const Array start = (~low()).astype(int64), stop = high().astype(int64) + 1;
            sides_.push_back((stop - start).astype(real_));
            Columns& box = found_["box"];
            box.emplace(box.begin() + axis, "box_start_" + letter(axis), start);
            box.emplace_back("box_stop_" + letter(axis), stop);
          });
    }
    if (wants("perimeter")) {
      between_.emplace_back([this, straight = first.sum("edge == 1"), diagonal = first.sum("edge == 2"),
                             mixed = first.sum("edge == 3")] {
        const Array halves = mixed().astype(real_) / 2;
        const Array length =
            straight().astype(real_) + halves + (diagonal().astype(real_) + halves) * std::numbers::sqrt2;
        found_["perimeter"] = {{"perimeter", length * size_.sides[0]}};
      });
    }
    if (wants("axes eccentricity")) between_.emplace_back([this, &second] { plan_moments(second); });
  }

  /// The axes are those of the ellipse, or the ellipsoid, that has the object's second moments.
  void plan_moments(Tally& second) {
    std::vector<std::string> offsets;
    for (int axis = 0; axis < rank(); ++axis) {
      const std::string centre = second.given(centres_[axis]), scale = second.given(1 / sides_[axis]);
      offsets.push_back(fmt::format("((Real){} - {}) * {}", letter(axis), centre, scale));
    }
    std::map<std::pair<int, int>, Tally::Column> products;
    for (int one = 0; one < rank(); ++one) {
      for (int other = 0; other <= one; ++other)
        products[{one, other}] =
            second.sum_of_shares(fmt::format("({}) * ({})", offsets[one], offsets[other]));
    }
    after_.emplace_back([this, products] {
      const auto moment = [&](int one, int other) {
        const Array scaled = mean_of(products.at({std::max(one, other), std::min(one, other)})());
        return where(pixels_ > 0,
                     scaled * sides_[one] * sides_[other] * (size_.sides[one] * size_.sides[other]), 0);
      };
      const auto [least, greatest] = extreme_eigenvalues(moment);
      const double factor = 4.0 * (rank() + 2);
      found_["axes"] = {{"axis_major", sqrt(factor * greatest)}, {"axis_minor", sqrt(factor * least)}};
      found_["eccentricity"] = {{"eccentricity", where(greatest > 0, sqrt(1 - least / greatest), 0)}};
    });
  }

  std::pair<Array, Array> extreme_eigenvalues(const std::function<Array(int, int)>& entry) const {
    if (rank() == 1) return {entry(0, 0), entry(0, 0)};
    if (rank() == 2) {
      const Array middle = (entry(0, 0) + entry(1, 1)) / 2,
                  half = hypot((entry(0, 0) - entry(1, 1)) / 2, entry(1, 0));
      return {maximum(middle - half, 0), middle + half};
    }
    std::vector<Array> entries(9);
    for (int place = 0; place < 9; ++place) entries[place] = entry(place / 3, place % 3);
    const Array values = maximum(linalg::eigvalsh(stack(entries, {1}).reshape({-1, 3, 3})), 0);
    return {values({}, 0), values({}, 2)};
  }

  /// The value whose ordered key has these halves.
  static Array value_of_key(const Array& high, const Array& low, DType type) {
    const bool is_wide = type.size() == 8;
    const Array key = is_wide ? (high.astype(uint64) << 32) | low : low;
    // A CPU's keys are no wider than the values, but a GPU's are whole words.
    const bool is_narrow = type.size() < 4 && View::of(low, {}).home()->work_shape().group == 1;
    const std::uint64_t top = std::uint64_t{1} << (is_wide || is_narrow ? 8 * type.size() - 1 : 31);
    if (type.is_floating()) return view_as(where(key >= top, key ^ top, ~key), type);
    return (type.is_signed_integer() ? key ^ top : key).astype(type);
  }

  /// The least and the greatest value of each label, once `first` has run.
  std::function<std::pair<Array, Array>()> plan_extremes(Tally& first, const Array& values) const {
    const DType type = values.dtype();
    const std::string half = type.size() == 8 ? "key[0]" : "key[1]";
    return [this, values, type, low = first.greatest("~" + half), high = first.greatest(half)] {
      Array least = value_of_key(~low(), ~low(), type), greatest = value_of_key(high(), high(), type);
      if (type.size() == 8) {
        // Atomics have 32 bits, so the low halves are sought among the values that have the right high ones.
        Tally rest(scene_, labels_, values, count_);
        const auto is_half = [&](const Array& word) {
          const std::string upper = rest.given(word >> 16), lower = rest.given(word & 0xffff);
          return fmt::format("(key[0] >> 16) == {} && (key[0] & 0xffff) == {}", upper, lower);
        };
        const Tally::Column low_rest = rest.greatest(is_half(~low()) + " ? ~key[1] : 0");
        const Tally::Column high_rest = rest.greatest(is_half(high()) + " ? key[1] : 0");
        rest.run();
        least = value_of_key(~low(), ~low_rest(), type), greatest = value_of_key(high(), high_rest(), type);
      }
      return std::pair(type.is_floating() ? where(isnan(greatest), greatest, least) : least, greatest);
    };
  }

  void plan_intensity(Tally& first, Tally& second, const Array& values, const std::string& ending) {
    const auto add = [this, ending](const std::string& name, const Array& column) {
      found_[name].emplace_back(name + ending, column);
    };
    const bool is_whole = !values.dtype().is_floating() && values.dtype().size() <= 4;
    const bool sums_reals = wants("sum mean") && !is_whole;
    if (wants("sum mean") && is_whole) {
      between_.emplace_back(
          [this, add, total = first.sum("value")] { add("sum", total()), add("mean", mean_of(total())); });
    }
    if (!sums_reals && !wants("minimum maximum deviation")) return;
    between_.emplace_back([this, &second, add, sums_reals, extremes = plan_extremes(first, values)] {
      const auto [least, greatest] = extremes();
      add("minimum", least), add("maximum", greatest);
      const Array low = least.astype(real_), high = greatest.astype(real_),
                  is_finite = isfinite(low) & isfinite(high);
      const int most_exponent = real_ == float64 ? 1020 : 124;
      if (sums_reals) {
        const Array exponent =
            clip(frexp(maximum(abs(low), abs(high))).second, -most_exponent, most_exponent);
        const Array scale = ldexp(ones({}, {real_}), -exponent);
        after_.emplace_back([this, add, scale, is_finite, otherwise = low + high,
                             total = second.sum_of_shares("(Real)value * " + second.given(scale))] {
          add("sum", where(is_finite, total() / scale, otherwise));
          add("mean", where(is_finite, mean_of(total()) / scale, otherwise));
        });
      }
      if (!wants("deviation")) return;
      const Array reach = maximum(high / 2 - low / 2, std::ldexp(1.0, -most_exponent));
      const std::string middle = second.given(low / 2 + high / 2), scale = second.given(1 / reach);
      const std::string offset = fmt::format("(((Real)value - {}) * {})", middle, scale);
      after_.emplace_back([this, add, reach, is_finite, total = second.sum_of_shares(offset),
                           squares = second.sum_of_shares(offset + " * " + offset)] {
        const Array variance = maximum(mean_of(squares()) - square(mean_of(total())), 0);
        add("deviation", where(is_finite, sqrt(variance) * reach, NAN));
      });
    });
  }

  const Scene& scene_;
  const Array labels_;
  const std::int64_t count_;
  const std::vector<std::string>& wanted_;
  const PixelSize& size_;
  const DType real_;
  /// What is to be done between the two passes, and after them.
  std::vector<std::function<void()>> between_, after_;
  Found found_;
  Array pixels_;
  /// For each axis, in pixels: each label's centroid, and the side of its box.
  std::vector<Array> centres_, sides_;
};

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

/// The intensities as the kernels read them, each with the ending of its columns' names.
Columns channels_of(const Scene& scene, const std::optional<Array>& intensity) {
  if (!intensity) return {};
  const Subject own(*intensity, scene.name());
  const auto laid_out = [&](const Array& samples) {
    const Array values = scene.matching(samples, "intensity");
    return as_type(values, values.dtype() == bool_ ? uint8 : working_type_of(values.dtype()));
  };
  if (own.samples.ndim() != scene.own.samples.ndim() + 1) return {{"", laid_out(own.samples)}};
  const int last = own.samples.ndim() - 1,
            axis = own.image ? find_axis(*own.image, 'C').value_or(last) : last;
  Columns channels;
  for (const Array& channel : unstack(own.samples, axis))
    channels.emplace_back(fmt::format("_{}", channels.size()), laid_out(channel));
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
  Page page(scene, labels, names.size(), wanted, size);
  Found found = page.measured(channels);
  found["label"] = {{"label", names.astype(names.dtype() == uint64 ? uint64 : int64)}};
  const Array present = positions_of(page.pixels() > 0, scene.name());
  Columns rows;
  for (const std::string& property : wanted) {
    for (const auto& [name, column] : found.at(property))
      rows.emplace_back(name, picked(column, present, scene.name()));
  }
  return rows;
}

}  // namespace

Table measure(const Array& labels, const std::optional<Array>& intensity, const MeasureOptions& options) {
  const Scene scene(labels, "image.measure", options.axes, 1);
  if (!scene.values.dtype().is_integer()) {
    fail("image.measure takes integer labels, not {}; `image.label` numbers the objects of a mask",
         scene.values.dtype().name());
  }
  if (labels.size() == 0) fail("image.measure: shape {} has no pixels", shape_text(labels.shape()));
  if (std::ranges::max(scene.planes.volume.extent) > INT32_MAX)
    fail("image.measure: shape {} is past the limit of 2^31 pixels a side", shape_text(labels.shape()));
  const Columns channels = channels_of(scene, intensity);
  std::optional<PixelSize> size;
  if (options.spacing) size = {scene.own.per_axis(*options.spacing, scene.axes.size(), "the spacing", 1e12)};
  if (!size) size = pixel_size_of(scene, scene.own.image);
  if (!size && intensity) {
    // A mask that came from arithmetic has no properties, but the image that it came from has.
    const bool has_planes = channels.size() > 0 && !channels[0].first.empty() && intensity->image() &&
                            find_axis(*intensity->image(), 'C').has_value();
    const Array model =
        has_planes ? part_along(*intensity, *find_axis(*intensity->image(), 'C'), 0) : *intensity;
    size = pixel_size_of(scene, model.image());
  }
  if (!size) size = {std::vector<double>(scene.axes.size(), 1), "px"};
  const std::vector<std::string> wanted =
      properties_for(scene, options.properties, intensity.has_value(), *size);

  return scene.needing(0.1, [&] {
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
