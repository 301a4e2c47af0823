#pragma once

#include <string_view>

#include "kernlink/fft.hpp"

namespace kernlink {

/// `fftn` or `ifftn`, with errors that give `name`.
Array transformed(const Array& array, const fft::AxesOptions& options, bool inverse, std::string_view name);
/// The axes that `options` name, counted from the front.
std::vector<int> transformed_axes(const Array& array, const fft::AxesOptions& options, std::string_view name);
/// `options` with the last two axes as the default.
fft::AxesOptions along_two(fft::AxesOptions options);
/// What a transform of `count` values is multiplied by.
double scale_for(fft::Norm norm, bool inverse, double count);
/// The type of `array`'s transform.
DType spectrum_type(const Array& array, std::string_view name);

}  // namespace kernlink
