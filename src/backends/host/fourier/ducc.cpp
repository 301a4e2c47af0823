// DUCC transforms one line, or as many at once as a vector has lanes. This file brings it the lines of each
// axis, on all cores.
#include <ducc0/fft/fft1d_impl.h>

#include <algorithm>
#include <ducc0/infra/string_utils.cc>
#include <ducc0/infra/threading.cc>
#include <list>

#include "backends/host/fft.hpp"
#include "backends/host/fourier/lanes.hpp"
#include "base/shape.hpp"
#include "base/thread_pool.hpp"

namespace kernlink::host::KERNLINK_INSTRUCTIONS {
namespace {

namespace ducc = ::DUCC0_NAMESPACE;

/// The transforms along one axis of an array of `count` elements.
template <class Real>
class Axis {
 public:
  using Complex = std::complex<Real>;

  Axis(std::int64_t count, std::int64_t length, std::int64_t stride)
      : count_(count),
        length_(length),
        stride_(stride),
        one_at_a_time_(stride < width && (count < width * length || length > longest_line_in_lanes)),
        plan_(length, one_at_a_time_) {}

  /// Only for the last axis may `in` and `out` differ.
  void run(const Complex* in, Complex* out, bool inverse, Real scale) const {
    const std::int64_t lines = count_ / length_;
    if (one_at_a_time_) {
      parallel_spans(lines, grain(1), [&](std::int64_t begin, std::int64_t end) {
        ducc::aligned_array<ducc::Cmplx<Real>> work(plan_.bufsize() + (stride_ > 1 ? length_ : 0));
        for (std::int64_t line = begin; line < end; ++line) {
          const std::int64_t first = line / stride_ * length_ * stride_ + line % stride_;
          transform_line(in + first, out + first, work.data(), inverse, scale);
        }
      });
    } else if (stride_ == 1) {
      parallel_spans(divided_up(lines, width), grain(width), [&](std::int64_t begin, std::int64_t end) {
        Buffer buffer(*this, 1);
        for (std::int64_t row = begin * width; row < end * width; row += width) {
          const int rows = static_cast<int>(std::min<std::int64_t>(width, lines - row));
          transform_rows(in + row * length_, out + row * length_, rows, buffer, inverse, scale);
        }
      });
    } else {
      const std::int64_t bands = divided_up(stride_, band);
      parallel_spans(lines / stride_ * bands, grain(band), [&](std::int64_t begin, std::int64_t end) {
        Buffer buffer(*this, divided_up(std::min<std::int64_t>(band, stride_), width));
        for (std::int64_t task = begin; task < end; ++task) {
          const std::int64_t column = task % bands * band;
          const int columns = static_cast<int>(std::min<std::int64_t>(band, stride_ - column));
          transform_columns(out + task / bands * length_ * stride_ + column, columns, buffer, inverse);
        }
      });
    }
  }

 private:
  static constexpr int width = ducc::detail_fft::fft1d_simdlen<Real>;
  using Simd = typename ducc::simd_select<Real, width>::type;
  using Moves = Lanes<Real, width>;
  using Vector = typename Moves::Vector;

  /// Longer lines would not fit the cache together.
  static constexpr std::int64_t longest_line_in_lanes = 16384;
  /// So many columns are taken at once, to use whole lines of the cache.
  static constexpr int band = 128 / sizeof(Complex);

  /// Groups of `width` lines, and DUCC's workspace.
  class Buffer {
   public:
    Buffer(const Axis& axis, std::int64_t groups)
        : plan_(axis.plan_),
          // A power of two would put every group in the same sets of the cache.
          pitch_(axis.length_ | 1),
          work_start_(groups * pitch_),
          values_(work_start_ + plan_.bufsize()) {}

    Vector* group(int index) { return reinterpret_cast<Vector*>(values_.data() + index * pitch_); }
    /// Gives where the result is, which the next transform overwrites.
    const Vector* transformed(int index, bool inverse, Real scale) {
      return reinterpret_cast<Vector*>(
          plan_.exec(values_.data() + index * pitch_, values_.data() + work_start_, scale, !inverse));
    }
    void transform_in_place(int index, bool inverse) {
      plan_.exec_copyback(values_.data() + index * pitch_, values_.data() + work_start_, Real(1), !inverse);
    }

   private:
    const ducc::pocketfft_c<Real>& plan_;
    const std::int64_t pitch_, work_start_;
    ducc::aligned_array<ducc::Cmplx<Simd>> values_;
  };

  std::int64_t grain(int lines) const {
    const std::int64_t tasks = divided_up(count_, length_ * lines);
    return std::max(divided_up(32768, length_ * lines), tasks / (8 * core_count()));
  }

  void transform_line(const Complex* in, Complex* out, ducc::Cmplx<Real>* work, bool inverse,
                      Real scale) const {
    // A column is gathered behind the workspace.
    Complex* line = stride_ == 1 ? out : reinterpret_cast<Complex*>(work + plan_.bufsize());
    if (line != in) copy_line(in, stride_, line, 1);
    plan_.exec_copyback(reinterpret_cast<ducc::Cmplx<Real>*>(line), work, scale, !inverse);
    if (line != out) copy_line(line, 1, out, stride_);
  }

  void copy_line(const Complex* from, std::int64_t from_step, Complex* to, std::int64_t to_step) const {
    if (from_step == 1 && to_step == 1) return void(std::copy_n(from, length_, to));
    for (std::int64_t at = 0; at < length_; ++at) to[at * to_step] = from[at * from_step];
  }

  /// One position of fewer lines than a vector has lanes, or of rows whose ends are near.
  static void load_each(const Complex* from, std::int64_t step, int lines, Vector* to) {
    Complex across[width] = {};
    for (int lane = 0; lane < lines; ++lane) across[lane] = from[lane * step];
    Moves::load_across(across, to);
  }
  static void store_each(const Vector* from, std::int64_t step, int lines, Complex* to) {
    Complex across[width];
    Moves::store_across(from, across);
    for (int lane = 0; lane < lines; ++lane) to[lane * step] = across[lane];
  }

  void transform_rows(const Complex* in, Complex* out, int rows, Buffer& buffer, bool inverse,
                      Real scale) const {
    constexpr int step = width / 2;
    const std::int64_t length = length_, whole = rows == width ? length / step * step : 0;
    Vector* lines = buffer.group(0);
    for (std::int64_t at = 0; at < whole; at += step) Moves::load_along(in + at, length, lines + 2 * at);
    for (std::int64_t at = whole; at < length; ++at) load_each(in + at, length, rows, lines + 2 * at);
    const Vector* result = buffer.transformed(0, inverse, scale);
    for (std::int64_t at = 0; at < whole; at += step) Moves::store_along(result + 2 * at, length, out + at);
    for (std::int64_t at = whole; at < length; ++at) store_each(result + 2 * at, length, rows, out + at);
  }

  void transform_columns(Complex* first, int columns, Buffer& buffer, bool inverse) const {
    const int whole = columns / width, rest = columns % width;
    for_each_row(first, [&](Complex* row, std::int64_t at) {
      for (int group = 0; group < whole; ++group)
        Moves::load_across(row + group * width, buffer.group(group) + 2 * at);
      if (rest > 0) load_each(row + whole * width, 1, rest, buffer.group(whole) + 2 * at);
    });
    for (int group = 0; group * width < columns; ++group) buffer.transform_in_place(group, inverse);
    for_each_row(first, [&](Complex* row, std::int64_t at) {
      for (int group = 0; group < whole; ++group)
        Moves::store_across(buffer.group(group) + 2 * at, row + group * width);
      if (rest > 0) store_each(buffer.group(whole) + 2 * at, 1, rest, row + whole * width);
    });
  }

  template <class Visit>
  void for_each_row(Complex* first, Visit visit) const {
    // The hardware does not prefetch from one page to the next.
    constexpr std::int64_t ahead = 16;
    const std::int64_t length = length_, stride = stride_;
    for (std::int64_t at = 0; at < length; ++at, first += stride) {
      if (at + ahead < length) {
        __builtin_prefetch(first + ahead * stride);
        __builtin_prefetch(first + ahead * stride + band / 2);
      }
      visit(first, at);
    }
  }

  const std::int64_t count_, length_, stride_;
  const bool one_at_a_time_;
  const ducc::pocketfft_c<Real> plan_;
};

template <class Real>
class DuccPlan final : public FftPlan {
 public:
  explicit DuccPlan(const FftShape& shape) {
    const Shape strides = contiguous_strides(shape.extents, 1);
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
      axes_.emplace_front(element_count(shape.extents) * shape.batch, shape.extents[axis], strides[axis]);
  }

  bool reads_elsewhere() const override { return true; }

  void run(Address in, Address out, Address /*work*/, bool inverse) override {
    run_scaled(in, out, inverse, 1);
  }

  bool run_scaled(Address in, Address out, bool inverse, double scale) override {
    using Complex = std::complex<Real>;
    for (const Axis<Real>& axis : axes_) {
      axis.run(reinterpret_cast<const Complex*>(in), reinterpret_cast<Complex*>(out), inverse,
               static_cast<Real>(scale));
      in = out;
      scale = 1;
    }
    return true;
  }

 private:
  /// The last axis comes first.
  std::list<Axis<Real>> axes_;
};

}  // namespace

std::unique_ptr<FftPlan> plan_fft(const FftShape& shape) {
  if (shape.dtype == complex128) return std::make_unique<DuccPlan<double>>(shape);
  return std::make_unique<DuccPlan<float>>(shape);
}

}  // namespace kernlink::host::KERNLINK_INSTRUCTIONS
