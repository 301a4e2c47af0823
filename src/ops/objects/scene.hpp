#pragma once

#include "kernels/shared_structs.hpp"
#include "ops/compose.hpp"
#include "ops/image/planes.hpp"

namespace kernlink::image {

#include "ops/objects/arguments.kl"

/// `array` less any alpha, with no channel axis if it is then gray.
Array without_alpha(const Array& array);
/// `array`, and if that is plain, with the axes of the first of `others` that is an image of its shape. So
/// what arithmetic has made of a stack still has its frames apart.
Array with_axes_from(const Array& array, std::initializer_list<std::optional<Array>> others);

/// An image or a volume in which objects are sought, and which of its pixels touch.
class Scene {
 public:
  /// Alpha is left out. With no `connectivity`, corners touch. Throws ArgumentError, as for a colour image.
  Scene(const Array& array, std::string_view operation, const FilterAxes& given,
        std::optional<int> connectivity);

  const Subject own;
  const std::vector<int> axes;
  const Planes planes;
  const int connectivity;
  Context& context;
  /// The samples, as pages of depth x height x width.
  const Array values;

  std::string_view name() const { return own.operation; }
  int group() const { return context.work_shape().group; }
  /// A second argument, laid out as `values`. Throws ArgumentError, which names it, for another shape.
  Array matching(const Array& array, std::string_view parameter) const;
  /// A pixel's size along each of `axes`. It may be given for all the image's axes. Throws ArgumentError.
  std::vector<double> spacing(const PerAxis& given) const;
  /// Whether each pixel is first or last along one of the axes.
  Array border() const;
  /// A mask of a pixel and those that touch it along up to `reach` axes at once.
  Array neighbourhood(int reach) const;

  SceneArguments arguments() const;
  /// A kernel with the parameters RANK and CONNECTIVITY.
  Builtin kernel(std::string_view file) const;
  /// The same for one that includes pixels.kl, and the groups that it needs.
  Builtin pixel_kernel(std::string_view file) const;
  std::int64_t pixel_groups() const { return divided_up(values.size(), span()); }
  /// Throws ArgumentError unless a uint32 can number the pixels.
  void require_numbered() const;

  /// `work()`, which needs about so many bytes for each pixel beside `values`. Throws OutOfMemory, which
  /// says so, where the device has no room.
  template <class Work>
  auto needing(double bytes_each, const Work& work) const {
    const auto bytes = static_cast<std::int64_t>(bytes_each * static_cast<double>(values.size()));
    if (bytes > context.limit()) refuse_for_memory(bytes);
    try {
      return work();
    } catch (const OutOfMemory&) {
      refuse_for_memory(bytes);
    }
  }

  /// A result that is laid out as `values`, as the caller is given it. Bools are a mask, and the rest counts.
  Array deliver_measured(const Array& result) const;
  /// The same for values of the kind that it was given.
  Array deliver(const Array& result) const { return own.deliver(planes.restored(result), {}); }

 private:
  std::int64_t span() const { return group() > 1 ? 4 * group() : 16384; }
  [[noreturn]] void refuse_for_memory(std::int64_t bytes) const;
};

}  // namespace kernlink::image
