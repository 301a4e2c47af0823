#include "kernlink/copies.hpp"

#include "ops/compose.hpp"

namespace kernlink {
namespace {

bool lies_in(const Array& array, Order order) {
  if (order == Order::C) return detail::is_row_major(array);
  return order != Order::F || detail::is_column_major(array);
}

}  // namespace

bool can_cast(DType from, DType to, Casting casting) {
  if (from == to || casting == Casting::unsafe) return true;
  if (casting == Casting::no || casting == Casting::equiv) return false;
  if (from.width() != 1 && from.width() != to.width()) return false;
  return casting == Casting::safe ? result_type(from, to) == to : kind_rank(from) <= kind_rank(to);
}

DType promote_types(DType type1, DType type2) { return result_type(type1, type2); }

DType result_type(DType type, const Scalar& number) {
  const DType own = number.dtype();
  if (Operator::category(own) <= Operator::category(type)) return type;
  return result_type(type, own.is_complex() && type.is_floating() ? complex64 : own);
}

Array copy(const Array& a, Order order) {
  return runs_by_columns(a, order) ? transpose(transpose(a).clone()) : a.clone();
}

Array asarray(const Array& a, const AsArrayOptions& options) {
  const View& view = View::of(a, "asarray");
  Context* home = options.device ? home_on(options.device) : view.home();
  const DType type = resolve_type(options.dtype.value_or(view.dtype), Precision::automatic, home);
  const bool moves = view.home() != nullptr && view.home() != home;
  if (options.copy == false && (type != view.dtype || moves || !lies_in(a, options.order)))
    fail("asarray: the array has another type, order or device than is asked for, and copy is False");
  const Array result = placed_on(as_type(a, type), options.device);
  // A number is a value, so the array that is made of it has storage of its own.
  const bool wants_copy = options.copy.value_or(detail::is_number(a));
  const bool is_new = type != view.dtype || moves;
  return (wants_copy && !is_new) || !lies_in(result, options.order) ? copy(result, options.order) : result;
}

Array ascontiguousarray(const Array& a, std::optional<DType> dtype) {
  return atleast_1d(asarray(a, {dtype, Order::C}));
}

Array asfortranarray(const Array& a, std::optional<DType> dtype) {
  return atleast_1d(asarray(a, {dtype, Order::F}));
}

Array astype(const Array& a, DType dtype, const AsTypeOptions& options) {
  require_casting(a.dtype(), dtype, options.casting, "astype");
  return placed_on(options.copy ? a.astype(dtype) : as_type(a, dtype), options.device);
}

void copyto(const Array& dst, const Operand& src, const CopyToOptions& options) {
  const DType type = dst.dtype();
  require_casting(src.array() != nullptr ? src.array()->dtype() : result_type(type, *src.scalar()), type,
                  options.casting, "copyto");
  const Array values = as_assigned(src, type);
  if (!options.where) return dst.assign(values);
  require_casting(options.where->dtype(), bool_, Casting::safe, "copyto");
  detail::require_distinct(dst, "copyto");
  assign_where(dst, broadcast_to(*options.where, dst.shape()),
               broadcast_to(without_leading_ones(values, dst.ndim()), dst.shape()));
}

}  // namespace kernlink
