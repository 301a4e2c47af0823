#include "ops/compose.hpp"

#include <cfloat>

#include "base/convert.hpp"

namespace kernlink {

Array as_assigned(const Operand& operand, DType type) {
  if (operand.array() != nullptr) return as_type(*operand.array(), type);
  return full({}, detail::assignable(*operand.scalar(), type), {type});
}

DType common_type(std::span<const Operand> operands) {
  DType type = bool_;
  for (const Operand& operand : operands) {
    if (operand.array() != nullptr) type = result_type(type, operand.array()->dtype());
  }
  for (const Operand& operand : operands) {
    if (operand.scalar() != nullptr) type = result_type(type, *operand.scalar());
  }
  return type;
}

void require_fits(const Scalar& value, DType type, std::string_view operation) {
  std::array<std::byte, 16> bytes{};
  if (!encode(value, type, bytes.data()))
    fail<OverflowError>("{}: {} cannot hold the value {}", operation, type.name(), scalar_text(value));
}

double as_double(const Scalar& number, std::string_view operation) {
  double value = 0;
  if (!encode(number, float64, &value)) fail("{}: {} is not a real number", operation, scalar_text(number));
  return value;
}

Array with_rank(const Array& array, int rank) {
  if (array.ndim() >= rank) return array;
  return array.slice(std::vector<Index>(rank - array.ndim(), NewAxis{}));
}

Array laid_along(const Array& row, int axis, int rank) {
  return row.reshape(with_extent(Shape(rank, 1), axis, row.size()));
}

void require_row(const Array& array, std::string_view name, std::string_view operation) {
  if (array.ndim() != 1)
    fail("{}: `{}` must have one axis, but it has shape {}", operation, name, shape_text(array.shape()));
}

ArrayOptions beside(const Array& neighbour, DType type) {
  ArrayOptions options{.dtype = type};
  if (View::of(neighbour, {}).home() != nullptr) options.device = neighbour.device();
  return options;
}

Array placed_on(const Array& array, const std::optional<Device>& device) {
  if (!device) return array;
  View::of(array, "to").storage->settle_on(Context::of(*device));
  return array.to(*device);
}

double epsilon_of(DType type) {
  if (type.component() == float16) return 0x1p-10;
  return real_type_of(type.component()) == float32 ? FLT_EPSILON : DBL_EPSILON;
}

double greatest_of(DType type) {
  if (type.component() == float16) return 65504;
  return real_type_of(type.component()) == float32 ? FLT_MAX : DBL_MAX;
}

void require_casting(DType from, DType to, Casting casting, std::string_view operation) {
  constexpr std::array names{"no", "equiv", "safe", "same_kind", "unsafe"};
  if (can_cast(from, to, casting)) return;
  fail("{}: {} cannot become {} by the casting rule '{}'; convert it with astype first", operation,
       from.name(), to.name(), names.at(static_cast<std::size_t>(casting)));
}

}  // namespace kernlink
