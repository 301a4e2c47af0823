// Values as text. Floats get the fewest digits that read back as the same number.
#include <fmt/format.h>

#include <cmath>
#include <iterator>
#include <ostream>

#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// A summary shows so many entries at each end of a long axis.
constexpr std::int64_t shown_entries = 3;

struct PrintJob {
  const HostView& data;
  std::size_t indent;
  const std::function<void(std::string_view)>& write;
  /// The axes whose middle has been left out.
  std::vector<bool> is_cut = {};
};

template <class T>
class Printer {
 public:
  explicit Printer(const PrintJob& job) : job_(job), shape_(job.data.shape()), values_(job.data.get<T>()) {
    if (job.data.dtype().width() > 1) shape_.push_back(job.data.dtype().width());
  }

  void print() {
    item(0);
    flush();
  }

 private:
  void item(std::size_t axis) {
    if (axis == shape_.size()) return number(values_[next_++]);
    const std::string separator =
        axis + 1 == shape_.size() ? ", " : ",\n" + std::string(job_.indent + axis + 1, ' ');
    text_ += '[';
    for (std::int64_t index = 0; index < shape_[axis]; ++index) {
      if (index > 0) text_ += separator;
      if (index == shown_entries && axis < job_.is_cut.size() && job_.is_cut[axis])
        text_ += "..." + separator;
      item(axis + 1);
      if (text_.size() > 1 << 16) flush();
    }
    text_ += ']';
  }

  /// The sign of a NaN differs between devices and means nothing.
  template <class Float>
  static Float canonical(Float value) {
    return std::isnan(value) ? std::abs(value) : value;
  }

  void number(T value) {
    const auto out = std::back_inserter(text_);
    if constexpr (std::is_integral_v<T>) {
      fmt::format_to(out, "{}", value);
    } else if constexpr (std::is_floating_point_v<T>) {
      fmt::format_to(out, "{}", canonical(value));
    } else {
      fmt::format_to(out, "{}{:+}j", canonical(value.real()), canonical(value.imag()));
    }
  }

  void flush() { job_.write(std::exchange(text_, {})); }

  const PrintJob& job_;
  Shape shape_;
  std::vector<T> values_;
  std::string text_;
  std::size_t next_ = 0;
};

void run_print_job(const PrintJob& job) {
  const DType type = job.data.dtype().component();
  if (type == bool_) return Printer<bool>(job).print();
  if (type.is_signed_integer()) return Printer<std::int64_t>(job).print();
  if (type.is_unsigned_integer()) return Printer<std::uint64_t>(job).print();
  if (type == float64) return Printer<double>(job).print();
  if (type.is_floating()) return Printer<float>(job).print();
  if (type == complex64) return Printer<std::complex<float>>(job).print();
  Printer<std::complex<double>>(job).print();
}

}  // namespace

void detail::print_values(const HostView& data, std::size_t indent,
                          const std::function<void(std::string_view)>& write) {
  run_print_job({data, indent, write});
}

std::ostream& operator<<(std::ostream& stream, const Array& array) {
  Array shown = array;
  std::vector<bool> is_cut(array.ndim());
  for (int axis = 0; axis < array.ndim() && array.size() > 1000; ++axis) {
    is_cut[axis] = array.shape()[axis] > 2 * shown_entries;
    if (!is_cut[axis]) continue;
    shown = concat(
        {part_along(shown, axis, Slice{0, shown_entries}), part_along(shown, axis, Slice{-shown_entries})},
        {axis});
  }
  const HostArray values = shown.get();
  run_print_job({values.view(), 0, [&](std::string_view text) { stream << text; }, is_cut});
  return stream;
}

}  // namespace kernlink
