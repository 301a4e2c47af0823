#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "kernlink/array.hpp"
#include "memory/storage.hpp"
#include "queue/context.hpp"

namespace kernlink {

struct Masked;

/// What an `Array` is a handle to: some of a storage's elements, in some order. It never changes.
struct View {
  std::shared_ptr<Storage> storage;
  DType dtype;
  Shape shape;
  /// These two count components, so that a vector's components are a view too.
  Shape strides;
  std::int64_t offset = 0;
  std::optional<ImageProperties> image = {};

  // `measure` sets these, and `wrap` calls it.
  std::int64_t size = 0;
  /// Whether the elements lie in row-major order with no gaps.
  bool contiguous = false;
  /// If it is set, so is `dtype`, and nothing else; see masked.hpp. `of` never gives such a view.
  std::shared_ptr<Masked> selection = {};

  std::int64_t nbytes() const { return size * dtype.size(); }
  std::int64_t byte_offset() const { return offset * dtype.component().size(); }
  /// Whether it is all of its storage, in order.
  bool whole() const { return contiguous && nbytes() == storage->nbytes(); }
  Context* home() const { return Context::home_of(*storage); }
  /// Whether it is broadcast along some axis.
  bool repeats() const;
  bool same_elements(const View& other) const;
  /// Throws ArgumentError for a view that repeats elements, which cannot be written.
  void require_distinct(std::string_view operation) const;

  /// Throws ArgumentError, naming `operation`, for a handle to nothing or to what was unloaded.
  static const View& of(const Array& array, std::string_view operation) {
    const View* view = array.view_.get();
    if (view != nullptr && view->storage && !view->storage->unloaded()) [[likely]]
      return *view;
    return of_unusual(array, operation);
  }
  /// The same for its type alone, which compacts no selection.
  static DType type_of(const Array& array, std::string_view operation);

  static bool is_same_handle(const Array& a, const Array& b) { return a.view_ == b.view_; }
  /// Whether nothing else has its view or its storage.
  static bool is_only_handle(const Array& array) {
    return array.view_.use_count() == 1 && array.view_->storage.use_count() == 1;
  }
  /// Turns such an array into what `fresh` would give, if `Storage::renew` can.
  static bool renew(const Array& array, DType dtype, const Shape& shape, std::int64_t nbytes);
  static bool is_empty_handle(const Array& array) { return !array.view_; }
  /// Null for any other array.
  static Masked* selection_of(const Array& array) {
    return array.view_ ? array.view_->selection.get() : nullptr;
  }
  static Array of_selection(std::shared_ptr<Masked> selection, DType type);

  /// What `Array::slice` gives a handle to.
  View sliced(std::span<const Index> indices) const;
  /// Sets `size` and `contiguous`.
  void measure();
  /// Lets the next views have the memory of its shape and strides.
  void recycle() noexcept;

  static Array wrap(View&& view);
  static Array wrap(const View& view) { return wrap(View(view)); }
  /// All of `storage`, in row-major order.
  static Array over(std::shared_ptr<Storage> storage, DType dtype, Shape shape,
                    const std::optional<ImageProperties>& image = {});
  /// New storage with no values. Throws ArgumentError for a bad shape.
  static Array fresh(DType dtype, Shape shape, Context* home,
                     const std::optional<ImageProperties>& image = {});

 private:
  static const View& of_unusual(const Array& array, std::string_view operation);
};

/// `axes` counted from the front, or all of them in reverse. Throws ArgumentError for one that is absent or
/// repeated.
std::vector<int> resolve_axes(std::vector<int> axes, const Shape& shape, std::string_view operation);

/// A copy of `data` on the device, made at once and with none on the host.
Array uploaded(Context& context, const HostView& data, std::string_view operation);

/// The context of a device that may not have been given.
inline Context* home_on(const std::optional<Device>& device) {
  return device ? &Context::of(device) : nullptr;
}

}  // namespace kernlink
