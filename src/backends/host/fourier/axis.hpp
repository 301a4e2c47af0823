#pragma once

#include <ducc0/fft/fft1d_impl.h>

#include <algorithm>

#include "backends/host/fourier/lanes.hpp"
#include "base/host_memory.hpp"
#include "base/shape.hpp"
#include "base/thread_pool.hpp"

namespace kernlink::host::KERNLINK_INSTRUCTIONS {

namespace ducc = ::DUCC0_NAMESPACE;

/// Longer lines would not fit the cache together.
inline constexpr std::int64_t longest_line_in_lanes = 16384;

/// The transforms along one axis of an array of `count` elements.
template <class Real>
class Axis {
 public:
  using Complex = std::complex<Real>;
  static constexpr int width = ducc::detail_fft::fft1d_simdlen<Real>;
  using Moves = Lanes<Real, width>;
  using Vector = typename Moves::Vector;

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
        const Scratch<ducc::Cmplx<Real>> work(plan_.bufsize() + (stride_ > 1 ? length_ : 0));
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
          load_rows(in + row * length_, rows, buffer.group(0));
          store_rows(buffer.transformed(0, inverse, scale), rows, out + row * length_);
        }
      });
    } else {
      for_each_band([&](std::int64_t first, int columns, Buffer& buffer) {
        load_columns(out + first, columns, buffer);
        for (int group = 0; group * width < columns; ++group) buffer.transform_in_place(group, inverse);
        store_columns(buffer, columns, out + first);
      });
    }
  }

  /// Transforms the columns of each matrix of `in`, and writes them as the rows of `out`. Meanwhile
  /// `change(column, values)` may change each `width` of them, from that column on.
  template <class Change>
  void run_transposing(const Complex* in, Complex* out, bool inverse, const Change& change) const {
    for_each_band([&](std::int64_t first, int columns, Buffer& buffer) {
      load_columns(in + first, columns, buffer);
      const std::int64_t column = first % stride_;
      for (int done = 0; done < columns; done += width) {
        Vector* values = buffer.transformed(done / width, inverse, 1);
        change(column + done, values);
        store_rows(values, std::min(width, columns - done), out + first - column + (column + done) * length_);
      }
    });
  }

 private:
  using Simd = typename ducc::simd_select<Real, width>::type;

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
    Vector* transformed(int index, bool inverse, Real scale) {
      return reinterpret_cast<Vector*>(
          plan_.exec(values_.data() + index * pitch_, values_.data() + work_start_, scale, !inverse));
    }
    void transform_in_place(int index, bool inverse) {
      plan_.exec_copyback(values_.data() + index * pitch_, values_.data() + work_start_, Real(1), !inverse);
    }

   private:
    const ducc::pocketfft_c<Real>& plan_;
    const std::int64_t pitch_, work_start_;
    const Scratch<ducc::Cmplx<Simd>> values_;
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

  /// The positions that whole vectors move, where there are so many rows.
  std::int64_t whole_part(int rows) const { return rows == width ? length_ / (width / 2) * (width / 2) : 0; }

  void load_rows(const Complex* from, int rows, Vector* to) const {
    const std::int64_t length = length_, whole = whole_part(rows);
    for (std::int64_t at = 0; at < whole; at += width / 2) Moves::load_along(from + at, length, to + 2 * at);
    for (std::int64_t at = whole; at < length; ++at) load_each(from + at, length, rows, to + 2 * at);
  }
  void store_rows(const Vector* from, int rows, Complex* to) const {
    const std::int64_t length = length_, whole = whole_part(rows);
    for (std::int64_t at = 0; at < whole; at += width / 2) Moves::store_along(from + 2 * at, length, to + at);
    for (std::int64_t at = whole; at < length; ++at) store_each(from + 2 * at, length, rows, to + at);
  }

  /// Calls `visit(first element, columns, buffer)` for each band of columns.
  template <class Visit>
  void for_each_band(const Visit& visit) const {
    const std::int64_t bands = divided_up(stride_, band), matrix = length_ * stride_;
    parallel_spans(count_ / matrix * bands, grain(band), [&](std::int64_t begin, std::int64_t end) {
      Buffer buffer(*this, divided_up(std::min<std::int64_t>(band, stride_), width));
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t column = task % bands * band;
        visit(task / bands * matrix + column,
              static_cast<int>(std::min<std::int64_t>(band, stride_ - column)), buffer);
      }
    });
  }

  void load_columns(const Complex* first, int columns, Buffer& buffer) const {
    const int whole = columns / width, rest = columns % width;
    for_each_row(first, [&](const Complex* row, std::int64_t at) {
      for (int group = 0; group < whole; ++group)
        Moves::load_across(row + group * width, buffer.group(group) + 2 * at);
      if (rest > 0) load_each(row + whole * width, 1, rest, buffer.group(whole) + 2 * at);
    });
  }
  void store_columns(Buffer& buffer, int columns, Complex* first) const {
    const int whole = columns / width, rest = columns % width;
    for_each_row(first, [&](Complex* row, std::int64_t at) {
      for (int group = 0; group < whole; ++group)
        Moves::store_across(buffer.group(group) + 2 * at, row + group * width);
      if (rest > 0) store_each(buffer.group(whole) + 2 * at, 1, rest, row + whole * width);
    });
  }

  template <class Pointer, class Visit>
  void for_each_row(Pointer first, Visit visit) const {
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

}  // namespace kernlink::host::KERNLINK_INSTRUCTIONS
