#pragma once

#include "kernlink/image.hpp"
#include "kernlink/views.hpp"
#include "ops/builtin.hpp"

namespace kernlink::image {

std::vector<int> axes_named(const std::optional<ImageProperties>& image, std::string_view names);

/// The type of a result, and the bounds to which it is held if that is an integer or bool.
struct Finish {
  DType type;
  double low;
  double high;
  double scale = 1;

  /// Bounded by the type alone.
  static Finish of(DType type);
};

/// What an image function is given first.
class Subject {
 public:
  /// Throws ArgumentError for complex numbers.
  Subject(const Array& array, std::string_view operation);

  const std::string_view operation;
  const DType dtype;
  const Shape shape;
  const std::optional<ImageProperties> image;
  /// A plain array, whose last axis holds a vector's components.
  const Array samples;
  const double white;

  /// Whether the last axis of `samples` holds channels.
  bool has_channels() const;
  bool has_alpha() const { return image && image->alpha; }
  /// Its device, on which it settles.
  Context& context() const;
  /// Those of a filter, counted from the front.
  std::vector<int> axes(const image::FilterAxes& given) const;
  /// One for each of `count` axes, from 0 to `most`.
  std::vector<double> per_axis(const PerAxis& given, std::size_t count, std::string_view what,
                               double most) const;
  /// Each window's radius.
  std::vector<std::int64_t> radii(const PerAxis& given, std::size_t count) const;
  /// Throws ArgumentError for a constant that its type cannot hold.
  void require_fits(const Padding& padding) const;
  /// A picture's own type and range. Counts, and another type that was asked for, have only the type's
  /// bounds.
  Finish finish(const std::optional<DType>& asked = {}) const;

  /// An array of `type` and `extents` for a kernel that reads `input` to write: `out` itself where it can be.
  Array target(DType type, const std::optional<Array>& out, const Array& input, const Shape& extents) const;
  Array target(DType type, const std::optional<Array>& out, const Array& input) const {
    return target(type, out, input, samples.shape());
  }
  /// `result`, which is laid out as `samples`, with vectors again and with these properties, and written to
  /// any `out`.
  Array deliver(const Array& result, const std::optional<Array>& out,
                std::optional<ImageProperties> properties) const;
  Array deliver(const Array& result, const std::optional<Array>& out) const {
    return deliver(result, out, image);
  }
};

/// `values` as `finish` says, lazily.
Array finished(const Array& values, const Finish& finish);

}  // namespace kernlink::image
