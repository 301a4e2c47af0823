// A first pass over the pixels finds what integers can count. Sums of reals take a
// second, in which each label's terms are scaled by what the first has found.
#include "ops/objects/properties.hpp"

#include <cmath>
#include <numbers>

#include "ops/objects/tally.hpp"

namespace kernlink::image {
namespace {

/// Each property adds its terms to the passes, and leaves steps that turn the totals into columns.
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

  std::pair<Found, Array> measured(const Columns& channels) {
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
    return {std::move(found_), pixels_};
  }

 private:
  bool wants(std::string_view some) const {
    return std::ranges::any_of(wanted_, [&](const std::string& name) { return among(name, some); });
  }
  int rank() const { return scene_.planes.rank; }
  /// How tally.kl spells an axis.
  std::string letter(int axis) const { return {"zyx"[scene_.planes.place_of(axis)]}; }
  /// How the columns' names do: as the image does, or else by the order of the array's axes.
  std::string suffix(int axis) const {
    const int position = scene_.axes[axis];
    const char name = scene_.own.image ? scene_.own.image->axis_names().at(position) : 'I';
    if (name != 'I') return lowercase(std::string{name});
    return letter(
        static_cast<int>(std::ranges::count_if(scene_.axes, [&](int other) { return other < position; })));
  }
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
        found_["centroid"].emplace_back("centroid_" + suffix(axis), centres_.back() * size_.sides[axis]);
      });
    }
    for (int axis = 0; axis < rank() && wants("box axes eccentricity"); ++axis) {
      between_.emplace_back(
          [this, axis, low = first.greatest("~" + letter(axis)), high = first.greatest(letter(axis))] {
            const Array start = (~low()).astype(int64), stop = high().astype(int64) + 1;
            sides_.push_back((stop - start).astype(real_));
            Columns& box = found_["box"];
            box.emplace(box.begin() + axis, "box_start_" + suffix(axis), start);
            box.emplace_back("box_stop_" + suffix(axis), stop);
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

}  // namespace

std::pair<Found, Array> properties_of(const Scene& scene, const Array& labels, std::int64_t count,
                                      const Columns& channels, const std::vector<std::string>& wanted,
                                      const PixelSize& size) {
  return Page(scene, labels, count, wanted, size).measured(channels);
}

}  // namespace kernlink::image
