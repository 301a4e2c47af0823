#pragma once

#include <span>
#include <string_view>

#include "array/recording.hpp"
#include "lower/scalar_code.hpp"

// The pending arrays that operations are composed from.
namespace kernlink {

/// `array` with `type`'s components. Throws ArgumentError if that would drop an imaginary part.
Array converted_lazily(const Array& array, DType type, std::string_view operation,
                       const std::optional<ImageProperties>& image = {});
Array converted_lazily(const View& view, DType type, std::string_view operation,
                       const std::optional<ImageProperties>& image = {});
void require_castable(DType from, DType to, std::string_view operation);

/// An array with no elements, which needs no statement.
Array empty_array(DType type, Shape shape, Context* home, const std::optional<ImageProperties>& image = {});
/// An array of one value, which `type` holds.
Array constant_array(const Scalar& value, DType type, Shape shape, Context* home);
/// An array of integers, in which each element is the sum of its coordinates times `steps`.
Array counter_array(const Shape& shape, const Shape& steps, Context* home, DType type = int64);

/// Positions along one axis of an array, which lie `stride` apart in its storage. They are all below `range`.
struct Positions {
  Array values;
  std::int64_t stride;
  std::int64_t range;
};
/// Each element of `base`, moved by each of `positions`, which broadcast to its shape.
Array gathered(const View& base, std::span<const Positions> positions, std::string_view operation,
               const std::optional<ImageProperties>& image = {});

struct Scattering {
  const Operator* combine = nullptr;
  /// Whether the order of writing matters. Only a CPU can keep it.
  bool in_order = false;
};
/// Records an `ir::Statement::Kind::scatter` into `storage`. The `positions` count elements of the type of
/// `values`, which broadcast to their shape.
void scatter_into(const std::shared_ptr<Storage>& storage, Array positions, Array values,
                  const Scattering& how, std::string_view operation);

struct Reduction {
  std::string_view name;
  const Operator& combine;
  /// What changes no value by being combined with it.
  double identity;
  /// Whether the result is the position of the least or greatest value, rather than that value.
  bool finds = false;
};

/// Reduces neighbouring axes of an array of numbers that is not empty, in `type`. The result lacks them.
Array reduced_lazily(const Array& array, ir::AxisRange axes, DType type, const Reduction& reduction);

/// An array with no axes that stands for a variable, where a formula is turned into a kernel's code.
Array stand_in(DType type, Context& context);
/// Whether `array` is computed from a stand-in, and so has no values to check.
bool depends_on_stand_in(const Array& array);
/// `result`, as `type`, as a function of the stand-ins `variables`.
Formula formula_of(const Array& result, DType type, std::span<const Array> variables,
                   std::string_view operation);

/// The home of an array, on which it settles if it had none.
Context& settled_home(const Array& array, std::string_view operation);
/// The same for at least one array. Throws ArgumentError if they have two homes.
Context& settled_home(std::span<const Array> arrays, std::string_view operation);

/// `target[...] = where(mask, value, target)`, where `target` has values and the shape of `mask`. It is one
/// statement, so it undoes no write that another thread makes to the other elements.
void assign_where(const Array& target, const Array& mask, const Array& value);

/// `Array::assign`.
void assign_to(const View& target, const Operand& value);

/// `value` without leading axes of one entry beyond `rank`, which an assignment ignores as NumPy's does.
Array without_leading_ones(const Array& value, std::size_t rank);
/// `array[..., channel]`, or with none `array[..., None]`.
Array along_last_axis(const Array& array, std::optional<std::int64_t> channel);

}  // namespace kernlink
