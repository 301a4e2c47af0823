// Rescaling and equalising intensities.
#include <bit>
#include <cmath>
#include <numeric>

#include "base/convert.hpp"
#include "base/thread_pool.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/compose.hpp"
#include "ops/image/alpha.hpp"
#include "ops/image/planes.hpp"
#include "ops/reduce/segments.hpp"

namespace kernlink::image {
namespace {

using Range = std::pair<double, double>;

/// The samples, less any alpha.
Array colours_of(const Subject& own) {
  return own.has_alpha() ? part_along(own.samples, own.samples.ndim() - 1, Slice{0, -1}) : own.samples;
}

/// The least and the greatest finite value, or zeros if there is none.
Range finite_range(const Array& values) {
  if (values.size() == 0) return {0, 0};
  const bool is_whole = !values.dtype().is_floating();
  const Array low = min(is_whole ? values : where(isfinite(values), values, INFINITY));
  const Array high = max(is_whole ? values : where(isfinite(values), values, -INFINITY));
  const Range range{low.item<double>(), high.item<double>()};
  return range.first <= range.second ? range : Range{0, 0};
}

/// Each value's share of the way through `range`, from 0 to 1. NaN stays.
Array shares_of(const Array& values, Range range, DType real) {
  const auto [low, high] = range;
  // The difference of two halves cannot overflow.
  return clip((values.astype(real) * 0.5 - low / 2) / (high / 2 - low / 2), 0, 1);
}

/// `shares` of white as the subject's own values, with its alpha.
Array delivered_as_shares(const Subject& own, const Array& shares, const std::optional<Array>& out) {
  Array result = finished(shares * own.white, own.finish());
  if (own.dtype.is_floating()) result = where(isnan(own.samples), own.samples, result);
  return own.deliver(own.has_alpha() ? with_alpha_of(own.samples, result) : result, out);
}

/// For each sample, the share of all that are not above it.
Array cumulative_shares(const Subject& own, std::int64_t bins) {
  const Array colours = colours_of(own);
  const DType wide = supported_type(float64, &own.context()), real = floats_for(own);
  const auto [low, high] = finite_range(colours);
  const auto shares_for = [&](const Array& counts) {
    const Array shares = (cumsum(counts).astype(wide) / sum(counts).astype(wide)).astype(real);
    evaluate(shares);
    return shares;
  };
  const auto looked_up = [&](const Array& table, const Array& places) {
    return picked(table, places, own.operation);
  };
  if (own.dtype.is_floating()) {
    // Between the middles of two bins the share is interpolated.
    if (low == high) return ones(own.samples.shape(), beside(colours, real));
    const auto place_of = [&](const Array& values) { return shares_of(values, {low, high}, wide) * bins; };
    const Array counts =
        counts_of(where(isfinite(colours), minimum(place_of(colours).astype(int32), bins - 1), bins),
                  bins + 1, own.operation);
    const Array table = shares_for(counts.slice(Slice{0, bins})),
                place = clip(place_of(own.samples) - 0.5, 0, bins - 1);
    const Array below = place.astype(int32), lower = looked_up(table, below);
    return lower + (place - below).astype(real) * (looked_up(table, minimum(below + 1, bins - 1)) - lower);
  }
  if (high - low >= 1 << 20 || std::max(-low, high) >= 0x1p31) {
    const Array places = searchsorted(sort(flat(colours)), own.samples, {Side::right});
    return places.astype(real) / colours.size();
  }
  const auto span = static_cast<std::int64_t>(high - low);
  const auto place_of = [&, least = static_cast<std::int64_t>(low)](const Array& values) {
    return values.astype(int32) - least;
  };
  const Array table = shares_for(counts_of(place_of(colours), span + 1, own.operation));
  return looked_up(table, clip(place_of(own.samples), 0, span));
}

/// Holds each count to `most`, and spreads what is over among the other bins, as Zuiderveld does.
void clip_counts(std::span<std::int64_t> counts, std::int64_t most) {
  std::int64_t excess = 0;
  for (const std::int64_t count : counts) excess += std::max<std::int64_t>(count - most, 0);
  const std::int64_t each = excess / std::ssize(counts);
  for (std::int64_t& count : counts) {
    const std::int64_t held = std::min(count, most);
    // As in scikit-image, a bin that would be left with less room than its share is filled.
    count = held + 2 * each >= most ? most : held + each;
    excess -= count - held;
  }
  // The rest goes one at a time to bins that lie evenly apart, from each start in turn. While there is
  // plenty, a turn gives to every bin from its start on, and those turns are taken together.
  const std::int64_t size = std::ssize(counts);
  const auto gain_of = [&](std::int64_t bin, std::int64_t turns) {
    return std::min(turns / size * (bin + 1) + std::min(turns % size, bin + 1), most - counts[bin]);
  };
  const auto leaves_plenty = [&](std::int64_t turns) {
    std::int64_t left = excess;
    for (std::int64_t bin = 0; bin < size; ++bin) left -= gain_of(bin, turns);
    return left >= size;
  };
  std::int64_t turns = 0;
  for (auto more = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(excess > size ? excess : 0));
       more > 0; more /= 2) {
    if (leaves_plenty(turns + more)) turns += more;
  }
  for (std::int64_t bin = 0; turns > 0 && bin < size; ++bin) {
    const std::int64_t gain = gain_of(bin, turns);
    counts[bin] += gain, excess -= gain;
  }
  std::int64_t open = std::ranges::count_if(counts, [&](std::int64_t count) { return count < most; });
  for (std::size_t start = turns % size; excess > 0 && open > 0; start = (start + 1) % counts.size()) {
    const std::int64_t step = std::max<std::int64_t>(open / excess, 1);
    for (std::size_t bin = start; bin < counts.size(); bin += step) {
      if (counts[bin] == most) continue;
      --excess;
      if (++counts[bin] == most) --open;
    }
  }
}

/// CLAHE. As in scikit-image, values are first taken to 14 bits, and the result is stretched from 0 to 1.
class TiledEqualizer {
 public:
  static constexpr std::int64_t levels = 1 << 14;

  /// `tile` has a side for each axis of `values`, which is 0 along those whose entries are equalised apart.
  TiledEqualizer(const Subject& own, const Array& values, Shape tile, const EqualizeOptions& options)
      : own_(own),
        tile_(std::move(tile)),
        bins_(options.bins),
        clip_(options.clip),
        shape_(values.shape()),
        counts_(shape_) {
    for (std::size_t axis = 0; axis < shape_.size(); ++axis)
      counts_[axis] = divided_up(shape_[axis], side(axis));
    if (static_cast<double>(element_count(counts_)) * static_cast<double>(bins_) > 0x1p28)
      fail("image.equalize: {} tiles of {} bins are past the limit of 2^28 counts; use larger tiles",
           element_count(counts_), bins_);
    strides_ = contiguous_strides(counts_, 1);
    Range range = finite_range(values);
    const DType wide = supported_type(float64, &own.context());
    Array whole = values;
    if (values.dtype().is_floating() && range.first >= 0 && range.second <= 1 &&
        range.second - range.first >= 0x1p-8) {
      // Such floats are a picture, of 16 bits.
      const auto to_levels = [](const Array& each) {
        return rint(each.astype(working_type_of(each.dtype())) * 65535);
      };
      whole = to_levels(values), range = finite_range(whole);
    }
    if (range.first == range.second) range.second += std::max(1.0, std::abs(range.first));
    const Array level = rint(shares_of(whole, range, wide) * (levels - 1)).astype(int32);
    const std::int64_t width = 1 + levels / bins_;
    binned_ =
        ((level.astype(float32) + 0.5) / static_cast<float>(width)).astype(bins_ <= 256 ? uint8 : uint16);
    evaluate(binned_);
  }

  Array shares() const {
    const Array mapped = blended(tables(), 0, binned_.astype(int32)).astype(uint16);
    evaluate(mapped);
    const Range range = finite_range(mapped);
    return range.first < range.second ? shares_of(mapped, range, float32)
                                      : minimum(mapped, 1).astype(float32);
  }

 private:
  std::int64_t side(std::size_t axis) const { return std::max<std::int64_t>(tile_[axis], 1); }
  /// How far apart the tables of neighbouring tiles lie.
  std::int64_t stride(std::size_t axis) const { return strides_[axis] * bins_; }
  /// One of `numbers` for each place along an axis.
  template <class Number>
  Array along(std::size_t axis, const std::vector<Number>& numbers) const {
    return laid_along(load(numbers, {.device = own_.context().device()}), static_cast<int>(axis),
                      static_cast<int>(shape_.size()));
  }

  /// What each tile maps each bin to. A tile that passes the image's end is filled by reflection.
  Array tables() const {
    std::vector<PadWidth> widths;
    std::int64_t pixels = 1;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      widths.emplace_back(0, counts_[axis] * side(axis) - shape_[axis]);
      pixels *= side(axis);
    }
    Array keys = padded(binned_, widths, "reflect").astype(int32);
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      std::vector<std::int32_t> starts(keys.shape()[axis]);
      for (std::int64_t at = 0; at < std::ssize(starts); ++at)
        starts[at] = static_cast<std::int32_t>(at / side(axis) * stride(axis));
      keys = keys + along(axis, starts);
    }
    std::vector counts = counts_of(keys, element_count(counts_) * bins_, own_.operation).get<std::int64_t>();
    const auto most =
        clip_ > 0 ? static_cast<std::int64_t>(std::max(clip_ * static_cast<double>(pixels), 1.0)) : pixels;
    std::vector<float> mapped(counts.size());
    parallel_spans(std::ssize(counts), 4 * bins_, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t first = begin; first < end; first += bins_) {
        clip_counts(std::span(counts).subspan(first, bins_), most);
        double total = 0;
        for (std::int64_t bin = first; bin < first + bins_; ++bin) {
          total += static_cast<double>(counts[bin]);
          mapped[bin] = static_cast<float>(
              std::floor(std::min<double>(total * ((levels - 1) / static_cast<double>(pixels)), levels - 1)));
        }
      }
    });
    return load(mapped, {.device = own_.context().device()});
  }

  /// Interpolates, along `axis` and those after it, between the tiles whose middles are nearest.
  Array blended(const Array& tables, std::size_t axis, const Array& places) const {
    if (axis == shape_.size()) return picked(tables, places, own_.operation);
    std::vector<std::int32_t> before(shape_[axis]), after(shape_[axis]);
    std::vector<float> shares(shape_[axis]);
    for (std::int64_t at = 0; at < shape_[axis]; ++at) {
      const std::int64_t moved = at + side(axis) / 2, next = moved / side(axis);
      before[at] = static_cast<std::int32_t>((tile_[axis] == 0 ? at : std::max<std::int64_t>(next - 1, 0)) *
                                             stride(axis));
      after[at] = static_cast<std::int32_t>(std::min(next, counts_[axis] - 1) * stride(axis));
      shares[at] = static_cast<float>(moved % side(axis)) / static_cast<float>(side(axis));
    }
    Array first = blended(tables, axis + 1, places + along(axis, before));
    if (tile_[axis] == 0) return first;
    return first + along(axis, shares) * (blended(tables, axis + 1, places + along(axis, after)) - first);
  }

  const Subject& own_;
  const Shape tile_;
  const std::int64_t bins_;
  const double clip_;
  const Shape shape_;
  /// The tiles along each axis.
  Shape counts_;
  Shape strides_;
  Array binned_;
};

Array tiled_shares(const Subject& own, const EqualizeOptions& options) {
  const std::vector<int> axes =
      axes_for_rank(own, options.axes, static_cast<int>(options.tile->values.size()));
  if (axes.size() > 3) fail("image.equalize: tiles have at most 3 axes, not {}", axes.size());
  if (!(options.clip >= 0 && options.clip <= 1))
    fail("image.equalize: `clip` is from 0 to 1, not {}", options.clip);
  const std::vector<double> sides = own.per_axis(*options.tile, axes.size(), "the tile", 1e9);
  Shape tile(own.samples.ndim());
  for (std::size_t index = 0; index < axes.size(); ++index) {
    if (sides[index] < 1 || sides[index] != std::floor(sides[index]))
      fail("image.equalize: a tile's side is a whole number of pixels, not {}", sides[index]);
    // A tile far larger than the image would be mostly reflections.
    tile[axes[index]] =
        std::min(static_cast<std::int64_t>(sides[index]), 4 * own.samples.shape()[axes[index]]);
  }
  const bool is_colour = own.has_channels() && tile.back() == 0 && colours_of(own).shape().back() == 3 &&
                         (!own.image || own.image->color_space == ColorSpace::rgb);
  if (!is_colour && !own.has_alpha()) return TiledEqualizer(own, own.samples, tile, options).shares();
  // Only the brightness changes, so hues stay.
  const Array brightness = max(colours_of(own), {-1, true});
  const Array shares = TiledEqualizer(own, brightness, tile, options).shares();
  return where(brightness > 0, own.samples.astype(floats_for(own)) / brightness, 1) * shares;
}

}  // namespace

Array equalize(const Array& image, const EqualizeOptions& options) {
  const Subject own(image, "image.equalize");
  if (options.bins < 2 || options.bins > TiledEqualizer::levels)
    fail("image.equalize: `bins` is from 2 to {}, not {}", TiledEqualizer::levels, options.bins);
  if (own.samples.size() == 0) return own.deliver(own.samples, options.out);
  return delivered_as_shares(
      own, options.tile ? tiled_shares(own, options) : cumulative_shares(own, options.bins), options.out);
}

Array rescale(const Array& image, const RescaleOptions& options) {
  const Subject own(image, "image.rescale");
  if (options.in_range && options.percentiles) fail("image.rescale: give either `in_range` or `percentiles`");
  const Array colours = colours_of(own);
  std::optional<Range> from = options.in_range;
  if (options.percentiles && colours.size() > 0) {
    const Array wanted = load({options.percentiles->first, options.percentiles->second});
    const Array counted = colours.dtype().is_floating() ? colours(isfinite(colours)) : colours;
    const std::vector found =
        counted.size() > 0 ? percentile(counted, wanted).get<double>() : std::vector{0.0, 0.0};
    from = {found[0], found[1]};
  }
  if (!from) from = finite_range(colours);
  std::optional<DType> asked = options.dtype;
  if (!asked && options.out) asked = options.out->dtype();
  if (!asked && options.out_range && !own.dtype.is_floating()) asked = floats_for(own);
  const Finish finish = own.finish(asked);
  const bool keeps_type = finish.type == own.dtype.component();
  double white = keeps_type ? own.white : natural_range(finish.type);
  if (!keeps_type && finish.type.is_floating() && options.out_range)
    white = std::max({white, options.out_range->first, options.out_range->second});
  // As in scikit-image, values that had a sign may keep one.
  const double black = from->first < 0 && !own.image ? (finish.type.is_floating() ? -white : finish.low) : 0;
  const auto [low, high] = options.out_range.value_or(Range{black, white});
  if (!std::isfinite(from->first) || !std::isfinite(from->second) || !std::isfinite(high - low) ||
      from->first > from->second)
    fail("image.rescale: ({}, {}) and ({}, {}) are not both finite ranges, of which the first rises",
         from->first, from->second, low, high);

  const DType real = fits_float32(finish.type) ? floats_for(own) : supported_type(float64, &own.context());
  const OneStatement statement;
  const Array mapped = from->first < from->second
                           ? shares_of(own.samples, *from, real) * (high - low) + low
                           : clip(clip(own.samples.astype(real), from->first, from->first),
                                  std::min(low, high), std::max(low, high));
  Array result = finished(mapped, finish);
  if (own.has_alpha())
    result = with_alpha_of(finished(own.samples.astype(real) * (white / own.white), finish), result);
  std::optional<ImageProperties> properties = own.image;
  if (properties && !keeps_type) {
    properties->range = white;
    if (!finish.type.is_floating() || properties->counts)
      properties->depth = finish.type == bool_ ? 1 : 8 * static_cast<int>(finish.type.size());
    properties->signed_samples = finish.type.is_signed_integer();
  }
  return statement.finish(own.deliver(result, options.out, properties));
}

}  // namespace kernlink::image
