// Searches of sorted rows.
#include "array/facts.hpp"
#include "ops/builtin.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// Launches of search.kl on one row, which is not empty.
class RowSearch {
 public:
  RowSearch(Context& context, const Array& sorted, Side side)
      : context_(context), sorted_(addressable(context, sorted)), side_(side) {}

  Array places_of(const Array& values) const {
    // A guide costs as much as a search for each of its cells, and saves most of the steps of the rest.
    const bool is_guided = values.size() >= std::max<std::int64_t>(2 * cells_, least_for_guide()) &&
                           sorted_.size() >= 64 && sorted_.size() <= INT32_MAX &&
                           !sorted_.dtype().is_complex() &&
                           sorted_.nbytes() + values.nbytes() + 8 * values.size() <= context_.limit() / 2;
    const Array guide = is_guided ? run(positions_beside(sorted_, cells_ + 1), true, {}) : Array();
    return run(values, false, guide);
  }

 private:
  std::int64_t least_for_guide() const { return context_.info().gpu ? 1 << 20 : 1 << 16; }

  Array run(const Array& values, bool makes_guide, const Array& guide) const {
    const DType type = sorted_.dtype();
    const int group = context_.work_shape().group;
    const struct {
      std::int64_t count, span, length, cells;
    } arguments{values.size(), group == 1 ? 8192 : 4 * group, sorted_.size(), cells_};
    Array places = View::fresh(makes_guide ? int32 : int64, values.shape(), &context_);
    Builtin(context_, "searchsorted", "ops/arrange/search.kl", group)
        .input(values, makes_guide ? int32 : type, 1)
        .define("CATEGORY", Operator::category(type))
        .define("RIGHT", side_ == Side::right)
        .define("GUIDED", !View::is_empty_handle(guide))
        .define("MAKES_GUIDE", makes_guide)
        .define("Entry", type == bool_ ? uint8 : type)
        .define("Real", type.size() == 8 ? supported_type(float64, &context_) : float32)
        .define("Place", places.dtype())
        .launch(divided_up(arguments.count, arguments.span),
                {{places, Access::overwrite}, {sorted_}, {guide}}, arguments);
    return places;
  }

  Context& context_;
  const Array sorted_;
  const Side side_;
  /// A float32 holds every one of their numbers.
  const std::int64_t cells_ = std::min<std::int64_t>(2 * sorted_.size(), 1 << 21);
};

}  // namespace

Array searchsorted(const Array& a, const Operand& v, const SearchOptions& options) {
  constexpr std::string_view name = "searchsorted";
  require_row(a, "a", name);
  if (options.sorter && options.sorter->shape() != a.shape()) {
    fail("{}: a sorter of shape {} does not fit shape {}", name, shape_text(options.sorter->shape()),
         shape_text(a.shape()));
  }
  const Array sorted = options.sorter ? take(a, *options.sorter) : a, values = as_array(v);
  require_numbers(sorted, name);
  require_numbers(values, name);
  Context& context = settled_home(std::array{sorted, values}, name);
  if (sorted.size() == 0 || values.size() == 0) return zeros(values.shape(), {int64, context.device()});
  const DType type = working_type_of(supported_type(result_type(sorted.dtype(), values.dtype()), &context));
  Array places = RowSearch(context, as_type(sorted, type), options.side).places_of(values);
  remember_bounds(places, {0, sorted.size()}, version_of(places));
  return places;
}

Array digitize(const Array& x, const Array& bins, bool right) {
  require_numbers(x, "digitize", false);
  require_row(bins, "bins", "digitize");
  const Array earlier = bins.slice(Slice{0, -1}), later = bins.slice(Slice{1});
  const SearchOptions search{right ? Side::left : Side::right};
  if (all(earlier <= later).item<bool>()) return searchsorted(bins, x, search);
  if (!all(earlier >= later).item<bool>()) fail("digitize: the bins must rise or fall throughout");
  return bins.size() - searchsorted(flip(bins), x, search);
}

}  // namespace kernlink
