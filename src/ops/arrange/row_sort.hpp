#pragma once

#include <bit>
#include <cmath>

#include "kernels/shared_structs.hpp"
#include "ops/arrange/selection.hpp"
#include "ops/arrange/sort.hpp"
#include "ops/builtin.hpp"
#include "ops/compose.hpp"

// The launches of the sorting kernels.
namespace kernlink {

#include "ops/arrange/sort_arguments.kl"

/// Sorts the last axis of real numbers, or with `places` finds the order that would.
class RowSort {
 public:
  RowSort(const Array& array, bool descending, bool places, std::string_view name)
      : context_(settled_home(array, name)),
        in_(addressable(context_, array)),
        type_(array.dtype()),
        name_(name),
        descending_(descending),
        places_(places),
        length_(array.shape().back()),
        rows_(array.size() / length_),
        place_type_(length_ <= INT32_MAX ? int32 : int64),
        count_type_(length_ < 1 << 29 ? uint32 : uint64) {}

  Array run(int passes) {
    if (length_ <= room) return short_rows(passes);
    if (passes == 8 && in_.size() >= least_for_coarse && context_.info().float64) {
      if (auto sorted = by_coarse_keys()) return *std::move(sorted);
    }
    const auto [keys, order] = radix(passes, !places_);
    return places_ ? order : keys;
  }

  /// For one row, and with `places`.
  SortedKeys run_with_keys(int passes) {
    if (length_ > room) return radix(passes, true);
    const Array order = short_rows(passes);
    return {picked(in_, order, name_), order};
  }

  /// For one row, which is longer than a group can sort.
  Parted part_by(const Bracket& bracket) {
    bracket_ = bracket;
    const auto [keys, order] = radix(1, !places_);
    const std::vector ends = ends_.reshape({digits, -1})(Slice{0, 2}, -1).get<std::int64_t>();
    return {places_ ? as_type(order, int64) : keys, ends[0], ends[1]};
  }

  /// The first `count` places of each row's order, where `team` lanes share a row.
  Array first_places(std::int64_t count, int group, std::int64_t team) const {
    struct {
      std::int64_t rows, length, wanted, team, span;
    } const arguments{rows_, length_, count, team, group > 1 ? 1 : divided_up(16384, length_)};
    Array places = View::fresh(int64, with_extent(in_.shape(), in_.ndim() - 1, count), &context_);
    kernel("ops/arrange/first_few.kl", group)
        .define("KEPT", power_at_least(count))
        .launch(divided_up(rows_, group / team * arguments.span), {{in_}, {places, Access::overwrite}},
                arguments);
    return places;
  }

  /// For each row, the element that a sort would put at `rank`, and then for each row the next. A `group` of
  /// at least 16 lanes takes a row.
  Array around_rank(std::int64_t rank, int group) const {
    Array found = View::fresh(type_, {2, rows_}, &context_);
    kernel("ops/arrange/line_ranks.kl", group)
        .launch(rows_, {{in_}, {found, Access::overwrite}},
                SortArguments{.length = length_, .rows = rows_, .rank = rank});
    return found;
  }

 private:
  /// The elements that a group can sort by itself.
  static constexpr std::int64_t room = 2048, digits = 256;
  /// Coarse keys save four passes, and cost two waits.
  static constexpr std::int64_t least_for_coarse = 1 << 17;

  Array fresh(DType type) const { return View::fresh(type, in_.shape(), &context_); }

  Builtin kernel(std::string_view file, int group) const {
    Builtin kernel(context_, name_, file, group);
    kernel.define("Bits", unsigned_of_size(type_.size()))
        .define("Place", place_type_)
        .define("Count", count_type_)
        .define("CATEGORY", Operator::category(type_))
        .define("IS_SIGNED", type_.is_signed_integer())
        .define("DESCENDING", descending_)
        .define("COARSE", centre_.has_value())
        .define("BY_BAND", bracket_.has_value());
    return kernel;
  }

  /// Values that lie close together, such as times, are measured from one of them. Others had better keep
  /// their small values apart.
  double likely_centre() const {
    std::vector sample = flat(in_).slice(Slice{{}, {}, in_.size() / 15}).get<double>();
    std::erase_if(sample, [](double value) { return !std::isfinite(value); });
    if (sample.empty()) return 0;
    std::ranges::sort(sample);
    const std::size_t quarter = sample.size() / 4;
    const double middle = sample[sample.size() / 2];
    return sample.rbegin()[quarter] - sample[quarter] < std::abs(middle) / 2 ? middle : 0;
  }

  /// Sorts elements of eight bytes in four passes, and then mends the few that those could not tell apart.
  /// It gives nothing if they were too many.
  std::optional<Array> by_coarse_keys() const {
    RowSort coarse = *this;
    coarse.centre_ = likely_centre();
    const int group = context_.work_shape().group;
    const std::int64_t span = group > 1 ? 4 * group : 1 << 15;
    // A CPU compares with the elements that it has written.
    const bool writes_bits = !places_ || group == 1;
    Builtin finish = coarse.kernel("ops/arrange/sort_finish.kl", group);
    finish.define("ROOM", group > 1 ? 64 : 8)
        .define("WRITES_BITS", writes_bits)
        .define("WRITES_PLACES", places_)
        .compile_ahead();

    const auto [keys, order] = coarse.radix(4, true);
    const Array bits = writes_bits ? fresh(type_) : Array(), places = places_ ? fresh(place_type_) : Array();
    const Array failed = zeros({}, {int32, context_.device()});
    const SortArguments arguments = coarse.arguments_for(span, 4);
    finish.launch(
        rows_ * arguments.tiles,
        {{keys}, {bits, Access::overwrite}, {places, Access::overwrite}, {order}, {failed, Access::write}},
        arguments);
    if (failed.item<int>() != 0) return {};
    return places_ ? places : bits;
  }

  SortArguments arguments_for(std::int64_t span, int passes) const {
    SortArguments arguments{length_, rows_, span, divided_up(length_, span), 0, passes, 0, 0, 0, 0, 0};
    if (centre_) arguments.centre = std::bit_cast<std::int64_t>(*centre_);
    if (bracket_ && bracket_->low)
      arguments.low = bits_of(bracket_->low->item(), type_), arguments.has_low = 1;
    if (bracket_ && bracket_->high)
      arguments.high = bits_of(bracket_->high->item(), type_), arguments.has_high = 1;
    return arguments;
  }

  Array short_rows(int passes) const {
    const int group = context_.work_shape().group;
    const std::int64_t span = group > 1 ? room / power_at_least(length_) : rounded_up(4 * room / length_, 16);
    const Array result = fresh(places_ ? place_type_ : type_);
    kernel("ops/arrange/sort_short.kl", group)
        .define("ROOM", room)
        .define("WRITES_BITS", !places_)
        .define("WRITES_PLACES", places_)
        .launch(divided_up(rows_, span), {{in_}, {result, Access::overwrite}}, arguments_for(span, passes));
    return result;
  }

  /// The running sums of the digits' counts: of all passes for one sweep, and otherwise of one.
  Array digit_ends(const Array& bits, SortArguments arguments, int group, bool one_sweep) const {
    if (one_sweep) {
      arguments.span = rounded_up(
          divided_up(length_ * rows_, std::int64_t{context_.info().compute_units} * 16), 8 * group);
      arguments.tiles = divided_up(length_, arguments.span);
    }
    const Array counts = one_sweep
                             ? zeros({rows_, arguments.passes, digits}, {count_type_, context_.device()})
                             : View::fresh(count_type_, {rows_, digits * arguments.tiles}, &context_);
    kernel("ops/arrange/sort_count.kl", group)
        .define("ONE_SWEEP", one_sweep)
        .launch(rows_ * arguments.tiles, {{bits}, {counts, one_sweep ? Access::write : Access::overwrite}},
                arguments);
    return cumsum(counts, {-1, count_type_});
  }

  SortedKeys radix(int passes, bool keeps_keys) {
    const DeviceInfo& device = context_.info();
    const int group = context_.work_shape().group == digits ? digits : 1;
    const bool has_warps = device.warp_size == 32,
               one_sweep = group > 1 && has_warps && context_.capabilities().blocks_progress;
    const std::int64_t item_bytes = type_.size() + (places_ ? place_type_.size() : 0);
    const std::int64_t items =
        has_warps ? std::min<std::int64_t>(32, 128 / item_bytes) : std::min<std::int64_t>(8, 64 / item_bytes);
    const std::int64_t span =
        group > 1
            ? group * items
            : std::clamp<std::int64_t>(divided_up(in_.size(), 4 * device.compute_units), 32768, 1 << 30);
    SortArguments arguments = arguments_for(span, passes);

    const auto pass_kernel = [&](int pass) {
      Builtin own = kernel("ops/arrange/sort_pass.kl", group);
      own.define("ONE_SWEEP", one_sweep)
          .define("HAS_WARPS", has_warps)
          .define("ITEMS", items)
          .define("WRITES_BITS", keeps_keys || pass + 1 < passes)
          .define("WRITES_PLACES", places_)
          .define("READS_PLACES", places_ && pass > 0);
      return own;
    };
    // The first pass, the middle ones and the last may each have a kernel of their own.
    std::array kernels{pass_kernel(0), pass_kernel(std::min(1, passes - 1)), pass_kernel(passes - 1)};
    for (Builtin& each : kernels) each.compile_ahead();

    Array bits = in_, places;
    for (; arguments.pass < passes; ++arguments.pass) {
      if (!one_sweep || arguments.pass == 0) ends_ = digit_ends(bits, arguments, group, one_sweep);
      const bool is_last = arguments.pass + 1 == passes, writes_bits = keeps_keys || !is_last;
      const Array next_bits = writes_bits ? fresh(type_) : Array(),
                  next_places = places_ ? fresh(place_type_) : Array();
      const Array board = one_sweep
                              ? zeros({rows_ * arguments.tiles + 1, digits}, {count_type_, context_.device()})
                              : Array();
      kernels[is_last ? 2 : std::min(arguments.pass, 1)].launch(rows_ * arguments.tiles,
                                                                {{bits},
                                                                 {next_bits, Access::overwrite},
                                                                 {next_places, Access::overwrite},
                                                                 {places},
                                                                 {ends_},
                                                                 {board, Access::write}},
                                                                arguments);
      bits = next_bits;
      places = next_places;
    }
    return {bits, places};
  }

  Context& context_;
  const Array in_;
  const DType type_;
  const std::string_view name_;
  const bool descending_;
  const bool places_;
  const std::int64_t length_;
  const std::int64_t rows_;
  const DType place_type_;
  const DType count_type_;
  /// It is set while the passes go by coarse keys.
  std::optional<double> centre_;
  /// It is set while the one pass goes by a band.
  std::optional<Bracket> bracket_;
  /// The `digit_ends` of the latest pass.
  Array ends_;
};

}  // namespace kernlink
