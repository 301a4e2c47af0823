#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "kernlink/device.hpp"
#include "kernlink/dtype.hpp"
#include "kernlink/host_array.hpp"
#include "kernlink/scalar.hpp"

#pragma GCC visibility push(default)
namespace kernlink {

struct View;
class Array;
class Operand;
struct Key;

/// The state of an array's host side or device side.
enum class Status { uninitialized, synchronized, stale };
std::string_view to_string(Status status);
std::ostream& operator<<(std::ostream& stream, Status status);

struct ArrayInfo {
  /// The same for an array and its views.
  std::uint64_t id;
  Status host_status;
  Status device_status;
  /// Whether a statement that writes it has not been queued yet. For an expression, both sides are then
  /// uninitialized.
  bool pending;
  /// "device_host", or "device_only" if it is borrowed.
  std::string_view residence;
  /// "cloned", or "shared" if it is borrowed or lent.
  std::string_view sharing;
  DType dtype;
  std::int64_t nbytes;
  Shape shape;
  Device device;
  std::optional<ImageProperties> image;
};

/// Python's `start:stop:step`. `Slice{}` is a whole axis.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> stop = {};
  std::int64_t step = 1;
};

/// Python's `None`, which adds an axis of one entry.
struct NewAxis {};

/// What picks from one axis: a position, which drops the axis, or a slice. Negative ones count from the end.
using Index = std::variant<std::int64_t, Slice, NewAxis>;

/// An `Index`, an array of positions along one axis, or a bool mask over as many axes as it has.
using Pick = std::variant<std::int64_t, Slice, NewAxis, Array>;
inline constexpr NewAxis newaxis;

/// One axis, a list of them, or by default all. Negative ones count from the end.
struct Axes {
  Axes() = default;
  Axes(int axis) : list(std::vector{axis}) {}
  Axes(std::initializer_list<int> axes) : list(axes) {}
  Axes(std::vector<int> axes) : list(std::move(axes)) {}

  std::optional<std::vector<int>> list;
};

/// A handle to data with a host side and a device side. Copies of the handle share the data, and the last one
/// frees it. Any thread may call anything. Using an array that was unloaded throws ArgumentError.
class Array {
 public:
  /// A handle to nothing, to be assigned later.
  Array() = default;
  Array(const Array&) = default;
  Array(Array&&) = default;
  /// These rebind the handle. They refuse a temporary, as in `a.slice(0) = b`, which needs `assign`.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & = default;

  DType dtype() const;
  const Shape& shape() const&;
  Shape shape() && { return shape(); }
  int ndim() const { return static_cast<int>(shape().size()); }
  /// The number of elements.
  std::int64_t size() const;
  std::int64_t nbytes() const { return size() * dtype().size(); }
  std::optional<ImageProperties> image() const;
  /// Its home, or the default device if it was given none and has not reached one.
  Device device() const;
  /// Moves and computes nothing.
  ArrayInfo info() const;

  /// A copy on the host. Throws ArgumentError if nothing has written the array.
  HostArray get() const;
  /// Every component, converted to `T`. Throws ArgumentError for a value that `T` cannot hold.
  template <Element T>
  std::vector<T> get() const {
    const std::int64_t count = size() * dtype().width();
    return detail::filled_vector<T>(count, [&](T* out) { get(out, dtype_of<T>, count); });
  }
  /// The same into a span or vector, which must have exactly that many.
  template <ElementRange R>
  void get(R&& out) const {
    get(std::ranges::data(out), dtype_of<std::ranges::range_value_t<R>>, std::ranges::ssize(out));
  }
  void get(void* out, DType type, std::int64_t count) const;
  /// The value of an array of one element.
  Scalar item() const;
  template <Element T>
  T item() const {
    T value{};
    item(&value, dtype_of<T>);
    return value;
  }

  /// These make one side current now rather than when it is needed.
  const Array& copy_to_device() const;
  const Array& copy_to_host() const;
  /// A copy on `device`, or this array if that is its home.
  Array to(Device device) const;
  /// A contiguous copy that keeps the image properties.
  Array clone() const;
  /// A plain array of another type. Nothing is rescaled: integers wrap, and a float that becomes an integer
  /// is truncated and held to that type's range, with NaN as 0.
  Array astype(DType type) const;
  /// Frees the data now, or with its last `Loan`, for every handle and view. Results made from it stay right.
  void unload() const;
  /// Its device memory, which then stays in place until it is unloaded or its last handle is gone. Otherwise
  /// as `lend`. Throws ArgumentError unless it is contiguous, and of `T` if that is a number.
  template <class T = void>
  T* device_pointer() const {
    std::optional<DType> type;
    if constexpr (Element<std::remove_const_t<T>>) type = dtype_of<std::remove_const_t<T>>;
    return static_cast<T*>(device_pointer(type, !std::is_const_v<T>));
  }

  /// A view: `a.slice(0, Slice{1, -1})` is Python's `a[0, 1:-1]`.
  template <class... Indices>
    requires((std::is_integral_v<Indices> || std::is_convertible_v<Indices, Index>) && ...)
  Array slice(const Indices&... indices) const {
    return slice(
        std::vector<Index>{std::conditional_t<std::is_integral_v<Indices>, std::int64_t, Index>(indices)...});
  }
  Array slice(const std::vector<Index>& indices) const;
  /// Python's `a[...]`, where braces stand for a slice: `a(0, {1, -1})` is `a[0, 1:-1]`, `a({}, {2, {}})` is
  /// `a[:, 2:]`, and `a(a > 0)` is `a[a > 0]`. It is a view unless a key is an array.
  Array operator()(const Key& first) const;
  Array operator()(const Key& first, const Key& second) const;
  Array operator()(const Key& first, const Key& second, const Key& third) const;
  Array operator()(const Key& first, const Key& second, const Key& third, const Key& fourth) const;
  /// A view where the strides allow one, otherwise a copy. One extent may be -1.
  Array reshape(Shape shape) const;
  /// A view of a vector's components, or of real and imaginary parts, as one more axis.
  Array components() const;
  /// Writes `value`, broadcast and converted as by `astype`, into this array or view. It may overlap `value`.
  void assign(const Operand& value) const;

 private:
  friend struct View;
  void item(void* out, DType type) const;
  void* device_pointer(std::optional<DType> type, bool writable) const;

  std::shared_ptr<const View> view_;
};

/// A `Pick` that can be written as a number, or as the braces of a slice.
struct Key {
  Key() : pick(Slice{}) {}
  Key(std::integral auto position) : pick(static_cast<std::int64_t>(position)) {}
  Key(std::optional<std::int64_t> start, std::optional<std::int64_t> stop, std::int64_t step = 1)
      : pick(Slice{start, stop, step}) {}
  Key(Slice slice) : pick(slice) {}
  Key(NewAxis axis) : pick(axis) {}
  Key(Array positions) : pick(std::move(positions)) {}

  Pick pick;
};

/// An array or a number.
class Operand {
 public:
  Operand(Array array) : value_(std::move(array)) {}
  Operand(Scalar number) : value_(number) {}
  template <Element T>
  Operand(T number) : value_(Scalar(number)) {}

  const Array* array() const { return std::get_if<Array>(&value_); }
  const Scalar* scalar() const { return std::get_if<Scalar>(&value_); }

 private:
  std::variant<Array, Scalar> value_;
};

/// Computes pending expressions on their devices, without waiting for them. Arrays that are given together
/// can share kernels.
void evaluate(const Array& array);
void evaluate(std::span<const Array> arrays);
template <class... More>
void evaluate(const Array& first, const Array& second, const More&... more) {
  const Array all[]{first, second, more...};
  evaluate(all);
}

/// Prints the values as nested lists, and only the ends of long axes if there are more than 1,000.
std::ostream& operator<<(std::ostream& stream, const Array& array);

}  // namespace kernlink
#pragma GCC visibility pop
