#include "io/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "base/convert.hpp"
#include "base/text.hpp"

namespace kernlink::io {
namespace {

constexpr std::int64_t max_header_bytes = 1 << 20;
constexpr std::array types{bool_,  int8,   int16,   int32,   int64,   uint8,     uint16,
                           uint32, uint64, float16, float32, float64, complex64, complex128};

/// NumPy's code without the byte order, such as "f4".
std::string type_code(DType type) {
  const char kind = type == bool_              ? 'b'
                    : type.is_signed_integer() ? 'i'
                    : type.is_integer()        ? 'u'
                    : type.is_floating()       ? 'f'
                                               : 'c';
  return fmt::format("{}{}", kind, type.size());
}

std::string_view lacking_type_name(std::string_view code) {
  if (code == "f12" || code == "f16" || code == "c24" || code == "c32") return "long doubles";
  switch (code.empty() ? '\0' : code.front()) {
    case 'O': return "Python objects";
    case 'S':
    case 'U': return "strings";
    case 'M':
    case 'm': return "dates or times";
    case 'V': return "raw records";
    default: return "an unknown type";
  }
}

/// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class DictionaryParser {
 public:
  DictionaryParser(const InputFile& file, std::string_view text) : file_(file), rest_(text) {}

  NpyHeader parse() {
    std::set<std::string_view> keys;
    sequence("{", "}", [&] {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        element_type();
      } else if (key == "fortran_order") {
        header_.fortran_order = take("True");
        if (!header_.fortran_order) expect("False");
      } else if (key == "shape") {
        sequence("(", ")", [&] { header_.shape.push_back(extent()); });
      } else {
        damaged("descr, fortran_order or shape");
      }
      if (!keys.insert(key).second) damaged("each key once");
    });
    if (keys.size() != 3) damaged("all of descr, fortran_order and shape");
    if (!trimmed(rest_).empty()) damaged("nothing after the dictionary");
    return header_;
  }

 private:
  [[noreturn]] void damaged(std::string_view expected) const {
    file_.refuse("its .npy header is damaged (expected {})", expected);
  }

  bool take(std::string_view token) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) damaged(fmt::format("`{}`", token));
  }

  template <class Item>
  void sequence(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!take(close)) {
      item();
      if (!take(",")) return expect(close);
    }
  }

  std::string_view quoted() {
    const std::string_view quote = take("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    // It may be shown in a message.
    if (text.size() > 32 || !std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
      damaged("a short name");
    }
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  std::int64_t extent() {
    rest_ = trimmed(rest_);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) damaged("an extent from 0 to 2^63 - 1");
    rest_.remove_prefix(end - rest_.data());
    take("L");  // Python 2 wrote long integers so.
    return value;
  }

  void element_type() {
    if (take("[")) file_.refuse("it holds a structured type; save each field as an array of its own");
    const std::string_view descr = quoted();
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto* found = std::ranges::find(types, code, type_code);
    if (found == types.end()) {
      file_.refuse("it holds {} (`{}`); the types are bool, integers, float16 to float64 and complex",
                   lacking_type_name(code), descr);
    }
    header_.dtype = *found;
    header_.swapped = descr.starts_with(little_endian ? '>' : '<');
  }

  const InputFile& file_;
  std::string_view rest_;
  NpyHeader header_;
};

}  // namespace

NpyHeader read_npy_header(const InputFile& file) {
  std::array<std::uint8_t, 12> prefix{};
  file.read(0, prefix.data(), prefix.size());
  const int major = prefix[6], minor = prefix[7];
  if (major < 1 || major > 3 || minor != 0) {
    file.refuse("it is version {}.{} of the .npy format; versions 1.0, 2.0 and 3.0 are known", major, minor);
  }
  const std::int64_t start = major == 1 ? 10 : 12;
  std::int64_t length = 0;
  for (std::int64_t index = start - 1; index >= 8; --index) length = length << 8 | prefix[index];
  if (start + length > file.size()) file.refuse("it is truncated within its header");
  if (length > max_header_bytes) {
    file.refuse("its header is longer than the limit of {}", bytes_text(max_header_bytes));
  }
  const std::string text = file.bytes(start, length);
  NpyHeader header = DictionaryParser(file, text).parse();
  header.data_offset = start + length;
  return header;
}

std::string npy_header(DType type, const Shape& shape) {
  const char order = type.size() == 1 ? '|' : little_endian ? '<' : '>';
  const std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", order, type_code(type),
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // Blanks and a newline bring the data to a multiple of 64 bytes.
  constexpr std::size_t start = 10;
  const std::size_t length = (start + dictionary.size() + 1 + 63) / 64 * 64 - start;
  const std::string version_and_length{1, 0, static_cast<char>(length & 255), static_cast<char>(length >> 8)};
  return fmt::format("{}{}{:<{}}\n", npy_signature, version_and_length, dictionary, length - 1);
}

}  // namespace kernlink::io
