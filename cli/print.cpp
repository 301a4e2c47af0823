#include "print.hpp"

#include <fmt/format.h>

#include <cmath>
#include <iterator>

namespace cli {
namespace {

template <class T>
class Printer {
 public:
  Printer(std::string_view label, const kl::HostView& data, std::FILE* stream)
      : stream_(stream), shape_(data.shape()), values_(data.get<T>()), text_(label), indent_(label.size()) {
    if (data.dtype().width() > 1) shape_.push_back(data.dtype().width());
  }

  /// With no stream, it returns the text.
  std::string print() {
    item(0);
    text_ += '\n';
    flush();
    return text_;
  }

 private:
  void item(std::size_t axis) {
    if (axis == shape_.size()) return number(values_[next_++]);
    const std::string separator =
        axis + 1 == shape_.size() ? ", " : ",\n" + std::string(indent_ + axis + 1, ' ');
    text_ += '[';
    for (std::int64_t index = 0; index < shape_[axis]; ++index) {
      if (index > 0) text_ += separator;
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

  /// `main` reports a stream that has failed.
  void flush() {
    if (stream_ == nullptr) return;
    std::fwrite(text_.data(), 1, text_.size(), stream_);
    text_.clear();
  }

  std::FILE* stream_;
  kl::Shape shape_;
  std::vector<T> values_;
  std::string text_;
  std::size_t indent_;
  std::size_t next_ = 0;
};

std::string print_to(std::FILE* stream, std::string_view label, const kl::HostView& data) {
  const kl::DType type = data.dtype().component();
  if (type == kl::bool_) return Printer<bool>(label, data, stream).print();
  if (type.is_signed_integer()) return Printer<std::int64_t>(label, data, stream).print();
  if (type.is_unsigned_integer()) return Printer<std::uint64_t>(label, data, stream).print();
  if (type == kl::float64) return Printer<double>(label, data, stream).print();
  if (type.is_floating()) return Printer<float>(label, data, stream).print();
  if (type == kl::complex64) return Printer<std::complex<float>>(label, data, stream).print();
  return Printer<std::complex<double>>(label, data, stream).print();
}

}  // namespace

void print(std::string_view label, const kl::HostView& data) { print_to(stdout, label, data); }

std::string text_of(const kl::HostView& data) { return print_to(nullptr, "", data); }

}  // namespace cli
