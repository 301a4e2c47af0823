// The transforms that are composed from the others, and the frequencies of their results.
#include "ops/compose.hpp"
#include "ops/fourier/complex.hpp"

namespace kernlink::fft {
namespace {

/// The scale of the other direction.
Options with_opposite_norm(Options options) {
  if (options.norm != Norm::ortho)
    options.norm = options.norm == Norm::forward ? Norm::backward : Norm::forward;
  return options;
}

/// A transform over several axes, as one along the last of them and one over the others.
std::pair<Options, AxesOptions> last_and_others(const Array& array, const AxesOptions& options,
                                                std::string_view name) {
  std::vector<int> axes = transformed_axes(array, options, name);
  if (axes.empty()) fail<AxisError>("{}: there is no axis to transform", name);
  Options last{.axis = axes.back(), .norm = options.norm};
  Shape lengths = options.s;
  if (!lengths.empty()) {
    last.n = lengths.back() == -1 ? array.shape()[last.axis] : lengths.back();
    lengths.pop_back();
  }
  axes.pop_back();
  return {last, {lengths, axes, options.norm}};
}

Array frequencies(const Array& cycles, std::int64_t count, const FrequencyOptions& options,
                  std::string_view name) {
  if (count < 1) fail("{}: the length must be at least 1, not {}", name, count);
  return (cycles * (1 / (static_cast<double>(count) * options.d)))
      .astype(options.dtype.value_or(DType::Kind::real));
}

}  // namespace

Array hfft(const Array& a, const Options& options) {
  return irfft(conjugated(a), with_opposite_norm(options));
}

Array ihfft(const Array& a, const Options& options) { return conj(rfft(a, with_opposite_norm(options))); }

Array rfftn(const Array& a, const AxesOptions& options) {
  const auto [last, others] = last_and_others(a, options, "rfftn");
  const Array spectrum = rfft(a, last);
  return others.axes.list->empty() ? spectrum : transformed(spectrum, others, false, "rfftn");
}

Array irfftn(const Array& a, const AxesOptions& options) {
  const auto [last, others] = last_and_others(a, options, "irfftn");
  return irfft(others.axes.list->empty() ? a : transformed(a, others, true, "irfftn"), last);
}

Array rfft2(const Array& a, const AxesOptions& options) { return rfftn(a, along_two(options)); }

Array irfft2(const Array& a, const AxesOptions& options) { return irfftn(a, along_two(options)); }

Array fftfreq(std::int64_t n, const FrequencyOptions& options) {
  const Array cycles = arange(n, {.device = options.device});
  return frequencies(where(cycles < n - n / 2, cycles, cycles - n), n, options, "fftfreq");
}

Array rfftfreq(std::int64_t n, const FrequencyOptions& options) {
  return frequencies(arange(n / 2 + 1, {.device = options.device}), n, options, "rfftfreq");
}

}  // namespace kernlink::fft
