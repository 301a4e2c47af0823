// Differences, integrals and interpolation.
#include <cmath>

#include "ops/arrange/selection.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

Array later_entries(const Array& array, int axis) { return part_along(array, axis, Slice{1}); }
Array earlier_entries(const Array& array, int axis) { return part_along(array, axis, Slice{0, -1}); }

/// The derivative at the first entry of an axis. `first` and `second` are the distances between its first
/// three.
Array slope_at_start(const Array& f, int axis, const Operand& first, const Operand& second, int order) {
  const auto entry = [&](std::int64_t at) { return part_along(f, axis, Slice{at, at + 1}); };
  Array slope = (entry(1) - entry(0)) / first;
  if (order == 1) return slope;
  return slope - ((entry(2) - entry(1)) / second - slope) * first / add(first, second);
}

Array derivative_along(const Array& f, int axis, const Operand& spacing, int order) {
  const std::int64_t length = f.shape()[axis];
  if (length <= order) {
    fail("gradient: axis {} of shape {} is too short for differences of order {}", axis,
         shape_text(f.shape()), order);
  }
  const auto part = [&](const Array& array, Slice slice) { return part_along(array, axis, slice); };
  const Array before = part(f, {0, -2}), middle = part(f, {1, -1}), after = part(f, {2});
  Array result = View::fresh(f.dtype(), f.shape(), &settled_home(f, "gradient"));
  const auto write_ends = [&](const Operand& first, const Operand& second, const Operand& last,
                              const Operand& next_to_last) {
    part(result, {0, 1}).assign(slope_at_start(f, axis, first, second, order));
    part(result, {-1}).assign(-slope_at_start(flip(f, axis), axis, last, next_to_last, order));
  };
  if (as_array(spacing).ndim() == 0) {
    part(result, {1, -1}).assign((after - before) * 0.5 / spacing);
    write_ends(spacing, spacing, spacing, spacing);
    return result;
  }
  if (spacing.array()->shape() != Shape{length}) {
    fail("gradient: coordinates of shape {} do not fit axis {} of shape {}",
         shape_text(spacing.array()->shape()), axis, shape_text(f.shape()));
  }
  const Array steps = laid_along(diff(as_inexact(*spacing.array())), axis, f.ndim());
  const Array back = earlier_entries(steps, axis), ahead = later_entries(steps, axis);
  part(result, {1, -1})
      .assign(((middle - before) / back * ahead + (after - middle) / ahead * back) / (back + ahead));
  write_ends(part(steps, {0, 1}), part(steps, {1, 2}), part(steps, {-1}), part(steps, {-2, -1}));
  return result;
}

}  // namespace

Array diff(const Array& a, const DiffOptions& options) {
  if (options.n < 0) fail("diff: the order {} is negative", options.n);
  if (options.n == 0) return a;
  const int axis = resolve_axis(options.axis, a.shape(), "diff");
  const auto as_end = [&](const Array& end) {
    return end.ndim() == 0 ? broadcast_to(end, with_extent(a.shape(), axis, 1)) : end;
  };
  std::vector parts{a};
  if (options.prepend) parts.insert(parts.begin(), as_end(*options.prepend));
  if (options.append) parts.push_back(as_end(*options.append));
  Array result = parts.size() > 1 ? concat(parts, {axis}) : a;
  const std::int64_t rounds = std::min(options.n, result.shape()[axis] + 1);
  for (std::int64_t round = 0; round < rounds; ++round) {
    const Array later = later_entries(result, axis), earlier = earlier_entries(result, axis);
    result = result.dtype() == bool_ ? later != earlier : later - earlier;
  }
  return result;
}

Array ediff1d(const Array& ary, const EdiffOptions& options) {
  const Array row = flat(ary);
  std::vector parts{later_entries(row, 0) - earlier_entries(row, 0)};
  if (options.to_begin) parts.insert(parts.begin(), flat(*options.to_begin));
  if (options.to_end) parts.push_back(flat(*options.to_end));
  return parts.size() > 1 ? concat(parts, {.dtype = ary.dtype()}) : parts[0];
}

std::vector<Array> gradient(const Array& f, const std::vector<Operand>& spacing,
                            const GradientOptions& options) {
  const std::vector<int> ascending = resolve_axes(options.axis, f.shape(), "gradient");
  const std::vector<int> axes = options.axis.list.value_or(ascending);
  if (options.edge_order != 1 && options.edge_order != 2)
    fail("gradient: `edge_order` must be 1 or 2, not {}", options.edge_order);
  std::vector<Operand> spacings = spacing.empty() ? std::vector<Operand>{1.0} : spacing;
  if (spacings.size() == 1 && as_array(spacings[0]).ndim() == 0)
    spacings.resize(axes.size(), Operand(spacings[0]));
  if (spacings.size() != axes.size())
    fail("gradient: there are {} spacings for {} axes", spacings.size(), axes.size());
  std::vector<Array> derivatives;
  derivatives.reserve(axes.size());
  for (std::size_t index = 0; index < axes.size(); ++index) {
    derivatives.push_back(derivative_along(as_inexact(f), resolve_axis(axes[index], f.shape(), "gradient"),
                                           spacings[index], options.edge_order));
  }
  return derivatives;
}

Array trapezoid(const Array& y, const TrapezoidOptions& options) {
  const int axis = resolve_axis(options.axis, y.shape(), "trapezoid");
  Operand widths = options.dx;
  if (options.x && options.x->ndim() == 1) widths = laid_along(diff(*options.x), axis, y.ndim());
  if (options.x && options.x->ndim() != 1) widths = diff(*options.x, {.axis = options.axis});
  return sum(widths * (later_entries(y, axis) + earlier_entries(y, axis)) / 2.0, {options.axis});
}

Array unwrap(const Array& p, const UnwrapOptions& options) {
  const int axis = resolve_axis(options.axis, p.shape(), "unwrap");
  const Array jumps = diff(p, {.axis = axis});
  const DType type = supported_beside(p, result_type(jumps.dtype(), options.period));
  const double period = as_double(options.period, "unwrap");
  const Array half = as_assigned(period / 2, type);
  Array wrapped = (jumps + half) % options.period - half;
  // A jump of exactly half a period keeps its direction.
  if (is_inexact(type) || std::fmod(period, 2) == 0)
    wrapped = where(wrapped == -half && jumps > 0, half, wrapped);
  const Array corrections = where(abs(jumps) < options.discont.value_or(period / 2), 0, wrapped - jumps);
  Array result = p.astype(type);
  later_entries(result, axis).assign(later_entries(p, axis) + cumsum(corrections, {axis}));
  return result;
}

Array interp(const Array& x, const Array& xp, const Array& fp, const InterpOptions& options) {
  if (xp.ndim() != 1 || xp.shape() != fp.shape() || xp.size() == 0) {
    fail("interp: `xp` and `fp` must be rows of one length, which is not 0, but they have shapes {} and {}",
         shape_text(xp.shape()), shape_text(fp.shape()));
  }
  Context& context = settled_home(std::array{x, xp, fp}, "interp");
  const DType real_type = supported_type(float64, &context);
  const Array at = as_type(flat(x), real_type), knots = as_type(xp, real_type);
  const Array heights = as_type(fp, result_type(real_type, supported_type(fp.dtype(), &context)));
  if (options.period) {
    const double period = std::abs(*options.period);
    if (period == 0) fail("interp: the period is 0");
    const Array order = argsort(knots % period), rising = (knots % period)(order);
    const Array around = concat({rising({-1, {}}) - period, rising, rising({0, 1}) + period});
    return interp(at.reshape(x.shape()) % period, around, pad(heights(order), {1}, {PadMode::wrap}));
  }
  const Array above = searchsorted(knots, at, {Side::right});
  const Array low = maximum(above - 1, 0), high = minimum(above, knots.size() - 1);
  const Array x0 = picked(knots, low, "interp"), x1 = picked(knots, high, "interp");
  const Array y0 = picked(heights, low, "interp"), y1 = picked(heights, high, "interp");
  // Beside an infinite height, only one of the two ends gives a number.
  const Array slope = (y1 - y0) / (x1 - x0), from_low = slope * (at - x0) + y0;
  Array result = where(isnan(from_low), slope * (at - x1) + y1, from_low);
  result = where(at == x0 || y0 == y1 || low == high, y0, result);
  if (options.left) result = where(at < knots(0), *options.left, result);
  if (options.right) result = where(at > knots(-1), *options.right, result);
  return where(isnan(at), at, result).reshape(x.shape());
}

}  // namespace kernlink
