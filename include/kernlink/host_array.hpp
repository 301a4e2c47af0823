#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "kernlink/dtype.hpp"
#include "kernlink/image_properties.hpp"

#pragma GCC visibility push(default)
namespace kernlink {

/// Extents, slowest axis first. There are at most 32.
using Shape = std::vector<std::int64_t>;

/// A `std::vector`, `std::span`, `std::array` or C array of numbers.
template <class R>
concept ElementRange =
    std::ranges::contiguous_range<R> && std::ranges::sized_range<R> && Element<std::ranges::range_value_t<R>>;

/// Row-major host data that someone else owns. Like `std::string_view`, it must not outlive that data.
class HostView {
 public:
  /// Throws ArgumentError for a shape that is negative or too large, or that `image` does not fit.
  HostView(const void* data, DType dtype, Shape shape, std::optional<ImageProperties> image = {});
  template <ElementRange R>
  HostView(const R& values)
      : HostView(std::ranges::data(values), dtype_of<std::ranges::range_value_t<R>>,
                 {static_cast<std::int64_t>(std::ranges::size(values))}) {}
  /// Throws ArgumentError unless `shape` has as many elements as `values`.
  template <ElementRange R>
  HostView(const R& values, Shape shape) : HostView(HostView(values).reshape(std::move(shape))) {}

  const void* data() const { return data_; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const std::optional<ImageProperties>& image() const { return image_; }
  /// The number of elements.
  std::int64_t size() const { return size_; }
  std::int64_t nbytes() const { return size_ * dtype_.size(); }

  /// The same elements as a plain array of another shape, in which one extent may be -1.
  HostView reshape(Shape shape) const;

  /// Every component, converted to `T`. Throws ArgumentError for a value that `T` cannot hold.
  template <Element T>
  std::vector<T> get() const;
  /// The same into `out`, which has room for exactly `count` values of `type`.
  void get(void* out, DType type, std::int64_t count) const;

 private:
  const void* data_;
  DType dtype_;
  Shape shape_;
  std::optional<ImageProperties> image_;
  std::int64_t size_;
};

/// Row-major host data that owns its memory. Copies are deep.
class HostArray {
 public:
  /// Sets no values. Throws ArgumentError for a shape that is negative or too large, and OutOfMemory.
  HostArray(DType dtype, Shape shape, std::optional<ImageProperties> image = {});
  explicit HostArray(const HostView& data);
  HostArray(const HostArray& other) : HostArray(other.view_) {}
  HostArray(HostArray&& other) noexcept;
  HostArray& operator=(HostArray other) noexcept;
  ~HostArray();

  void* data() { return const_cast<void*>(view_.data()); }
  const void* data() const { return view_.data(); }
  DType dtype() const { return view_.dtype(); }
  const Shape& shape() const& { return view_.shape(); }
  Shape shape() && { return view_.shape(); }
  std::optional<ImageProperties> image() const { return view_.image(); }
  std::int64_t size() const { return view_.size(); }
  std::int64_t nbytes() const { return view_.nbytes(); }

  const HostView& view() const& { return view_; }
  void view() const&& = delete;
  operator const HostView&() const { return view_; }

  /// Every component, where it lies. Throws ArgumentError unless `T` is the components' type. A temporary has
  /// only `get<T>()`, since its span would dangle.
  template <Element T>
  void values() const&& = delete;
  template <Element T>
  std::span<T> values() & {
    return {static_cast<T*>(data()), components_of(dtype_of<T>)};
  }
  template <Element T>
  std::span<const T> values() const& {
    return {static_cast<const T*>(data()), components_of(dtype_of<T>)};
  }
  /// A copy of every component, converted to `T`. Throws ArgumentError for a value that `T` cannot hold.
  template <Element T>
  std::vector<T> get() const {
    return view_.get<T>();
  }

 private:
  friend struct HostArrayAccess;
  std::size_t components_of(DType type) const;

  HostView view_;
};

namespace detail {

/// A vector of `count` values that `fill(T*)` sets. `std::vector<bool>` has no array to point at.
template <class T, class Fill>
std::vector<T> filled_vector(std::int64_t count, const Fill& fill) {
  if constexpr (std::is_same_v<T, bool>) {
    const auto flags = std::make_unique<bool[]>(static_cast<std::size_t>(count));
    fill(flags.get());
    return std::vector<bool>(flags.get(), flags.get() + count);
  } else {
    std::vector<T> values(static_cast<std::size_t>(count));
    fill(values.data());
    return values;
  }
}

}  // namespace detail

template <Element T>
std::vector<T> HostView::get() const {
  const std::int64_t count = size_ * dtype_.width();
  return detail::filled_vector<T>(count, [&](T* out) { get(out, dtype_of<T>, count); });
}

}  // namespace kernlink
#pragma GCC visibility pop
