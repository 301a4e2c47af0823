#include "ops/table.hpp"

#include "kernlink/image.hpp"

namespace kernlink::detail {
namespace {

using Given = const Arguments&;
using Sizes = std::vector<double>;

Array image_of(Given given) { return given.get<Array>("image"); }

/// Their positions, or their names as one word.
std::vector<int> axes_of_image(Given given) {
  if (const auto* names = std::get_if<std::string>(&given["axes"]))
    return image::axes_named(image_of(given), *names);
  return axes_of_call(given);
}

template <class Options>
Options filtering(Given given) {
  Options options{.out = given.maybe<Array>("out")};
  options.axes = axes_of_image(given);
  if (const auto* name = std::get_if<std::string>(&given["padding"])) {
    options.padding = *name;
  } else if (given.has("padding")) {
    options.padding = given.get<Scalar>("padding");
  }
  if constexpr (requires { options.filter; }) {
    options.filter = given.maybe<std::string>("filter").value_or(options.filter);
    options.shape = given.maybe<Shape>("shape").value_or(Shape());
  }
  if constexpr (requires { options.dtype; }) options.dtype = dtype_of_call(given);
  if constexpr (requires { options.mask; }) options.mask = given.maybe<Array>("mask");
  if constexpr (requires { options.normalize; })
    options.normalize = given.maybe<bool>("normalize").value_or(true);
  if constexpr (requires { options.method; }) {
    options.method =
        static_cast<image::Method>(given.choice("method", {"auto", "direct", "fft"}).value_or(0));
  }
  return options;
}

template <Array (*function)(const Array&, const Operand&, const image::Options&)>
Value run_arithmetic(Given given) {
  return function(given.get<Array>("a"), given.get<Operand>("b"), {given.maybe<Array>("out")});
}

template <Array (*function)(const Array&, const image::Options&)>
Value run_on_image(Given given) {
  return function(image_of(given), {given.maybe<Array>("out")});
}

template <Array (*by_radius)(const Array&, const image::PerAxis&, const image::MorphologyOptions&),
          Array (*by_mask)(const Array&, const image::MorphologyOptions&)>
Value run_morphology(Given given) {
  const auto options = filtering<image::MorphologyOptions>(given);
  if (const auto* array = std::get_if<Array>(&given["radius"]); array != nullptr && array->ndim() > 1) {
    fail("`radius` is a number, or one for each axis; a mask is given as mask=");
  }
  return given.has("radius") ? by_radius(image_of(given), given.get<Sizes>("radius"), options)
                             : by_mask(image_of(given), options);
}

Value run_blend(Given given) {
  return image::blend(given.get<Array>("a"), given.get<Operand>("b"), given.get<Operand>("t"),
                      {given.maybe<Array>("out")});
}

Value run_clamp(Given given) {
  return image::clamp(image_of(given),
                      {given.maybe<Scalar>("low"), given.maybe<Scalar>("high"), given.maybe<Array>("out")});
}

Value run_threshold(Given given) {
  return image::threshold(image_of(given), given.maybe<Scalar>("level"), {given.maybe<Array>("out")});
}

Value run_convolve(Given given) {
  return image::convolve(image_of(given), given.get<Array>("kernel"),
                         filtering<image::ConvolveOptions>(given));
}

Value run_gaussian(Given given) {
  return image::gaussian(image_of(given), given.get<Sizes>("sigma"),
                         filtering<image::ConvolveOptions>(given));
}

Value run_box(Given given) {
  return image::box_filter(image_of(given), given.get<Sizes>("radius"), filtering<image::BoxOptions>(given));
}

Value run_rotate(Given given) {
  return image::rotate(image_of(given), given.get<double>("degrees"), filtering<image::WarpOptions>(given));
}

Value run_warp(Given given) {
  return image::warp(image_of(given), given.get<Array>("matrix"), filtering<image::WarpOptions>(given));
}

Value run_resize(Given given) {
  return image::resize(image_of(given), given.get<Shape>("shape"),
                       {given.maybe<std::string>("filter").value_or("linear"), axes_of_image(given),
                        given.maybe<Array>("out")});
}

}  // namespace

std::vector<Operation> image_operations() {
  constexpr Formal x{"image", Takes::data}, a{"a", Takes::data}, b{"b", Takes::operand},
      out = keyword("out", Takes::target);
  // Like a transfer function, `axes` is numbers or a word.
  constexpr Formal axes = keyword("axes", Takes::axes),
                   padding = keyword("padding", Takes::padding, "'edge'");
  constexpr Formal dtype = keyword("dtype", Takes::type), method = keyword("method", Takes::text, "'auto'");
  constexpr Formal filter = keyword("filter", Takes::text, "'linear'"),
                   shape = keyword("shape", Takes::integers);
  const std::vector<Formal> morphology{
      x, {"radius", Takes::numbers, "None"}, keyword("mask", Takes::data), axes, padding, out};
  return {
      {"image.add",
       {a, b, out},
       "a + b in a's type. Two pictures are matched by range; any other b is in a's units.",
       run_arithmetic<image::add>},
      {"image.subtract",
       {a, b, out},
       "a - b in a's type. Two pictures are matched by range; any other b is in a's units.",
       run_arithmetic<image::subtract>},
      {"image.multiply",
       {a, b, out},
       "a * b in a's type. Where both are pictures, b's white counts as 1; any other b is a factor.",
       run_arithmetic<image::multiply>},
      {"image.divide",
       {a, b, out},
       "a / b, as for multiply. For integers, x / 0 is white and 0 / 0 is 0.",
       run_arithmetic<image::divide>},
      {"image.blend",
       {a, b, {"t", Takes::operand}, out},
       "(1 - t) a + t b in a's type. t may be a picture, whose white is 1.",
       run_blend},
      {"image.like",
       {{"values", Takes::data}, {"model", Takes::data}},
       "A view of `values` with the image properties of `model`, which has the same shape.",
       [](Given given) -> Value {
         return image::like(given.get<Array>("values"), given.get<Array>("model"));
       },
       Gives::new_array},
      {"image.negate", {x, out}, "White minus each value. Alpha stays.", run_on_image<image::negate>},
      {"image.grayscale", {x, out}, "Rec. 601 luma. Alpha stays.", run_on_image<image::grayscale>},
      {"image.clamp",
       {x, {"low", Takes::number, "None"}, {"high", Takes::number, "None"}, out},
       "The values held to the bounds that are given, or else between 0 and white.",
       run_clamp},
      {"image.threshold",
       {x, {"level", Takes::number, "None"}, out},
       "Whether each value is above `level`, which is Otsu's by default.",
       run_threshold},
      {"image.otsu_level",
       {x},
       "The level that best splits the values into two classes.",
       [](Given given) -> Value { return image::otsu_level(image_of(given)); },
       Gives::number},
      {"image.erode", morphology, "The least value in a window of 2 radius + 1 a side, or under a mask.",
       run_morphology<image::erode, image::erode>},
      {"image.dilate", morphology,
       "The greatest value in a window of 2 radius + 1 a side, or under the mirrored mask.",
       run_morphology<image::dilate, image::dilate>},
      {"image.opening", morphology, "The dilation of the erosion, which removes small bright details.",
       run_morphology<image::opening, image::opening>},
      {"image.closing", morphology, "The erosion of the dilation, which removes small dark details.",
       run_morphology<image::closing, image::closing>},
      {"image.convolve",
       {x, {"kernel", Takes::data}, axes, padding, dtype, method, out},
       "True convolution, not normalised. `method` is 'auto', 'direct' or 'fft'.",
       run_convolve},
      {"image.gaussian",
       {x, {"sigma", Takes::numbers}, axes, padding, dtype, method, out},
       "A Gaussian blur, whose kernel reaches 4 sigma.",
       run_gaussian},
      {"image.box_filter",
       {x, {"radius", Takes::numbers}, {"normalize", Takes::flag, "True"}, axes, padding, dtype, out},
       "The mean of a window of 2 radius + 1 a side, or without `normalize` its sum.",
       run_box},
      {"image.rotate",
       {x, {"degrees", Takes::number}, filter, padding, shape, axes, out},
       "The image turned counterclockwise about its centre. `filter` is 'linear' or 'nearest'.",
       run_rotate},
      {"image.warp",
       {x, {"matrix", Takes::numbers}, filter, padding, shape, axes, out},
       "At (row, column), the image at matrix @ (row, column, 1). The matrix is 2x2, 2x3, or 3x3 for a "
       "perspective.",
       run_warp},
      {"image.resize",
       {x, {"shape", Takes::integers}, filter, axes, out},
       "The image at another height and width. 'linear' averages where it shrinks; 'nearest' copies.",
       run_resize},
  };
}

}  // namespace kernlink::detail
