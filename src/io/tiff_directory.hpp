#pragma once

#include <tiff.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/input_file.hpp"

// TIFF's directories of tagged fields, which EXIF uses too. libtiff decodes the pixels, but it passes over a
// directory that is cut short, rounds fractions, and cannot lay a stack out as ImageJ needs it.
namespace kernlink::io {

/// A tag's values, in this machine's byte order.
struct TiffField {
  /// Such as TIFF_SHORT.
  int type;
  std::string bytes;

  template <class T>
  static TiffField of(int type, const std::vector<T>& values) {
    return {type, std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T))};
  }
  static TiffField of_short(int value) {
    return of<std::uint16_t>(TIFF_SHORT, {static_cast<std::uint16_t>(value)});
  }
  static TiffField of_long(std::int64_t value) {
    return of<std::uint32_t>(TIFF_LONG, {static_cast<std::uint32_t>(value)});
  }
  static TiffField of_text(const std::string& text) { return {TIFF_ASCII, text + '\0'}; }
  /// The nearest fraction of two 32-bit numbers.
  static TiffField of_fraction(double value);

  std::int64_t count() const;
  /// Value `index` of a numeric type, or 0 if there is none.
  double number(std::int64_t index = 0) const;
  /// Up to the first null byte.
  std::string text() const { return bytes.substr(0, bytes.find('\0')); }
  /// In the other byte order.
  TiffField swapped() const;
};
using TiffFields = std::map<int, TiffField>;

/// A directory that is to lie at `offset` and lead to the one at `next`, followed by its longer values.
std::string encode_directory(const TiffFields& fields, std::int64_t offset, std::int64_t next, bool big_tiff);

/// A directory in a file. Its values are read only when they are asked for.
class TiffDirectory {
 public:
  /// The file's first. These throw FileError for one that is cut short.
  explicit TiffDirectory(const InputFile& file);
  /// Another of the same file.
  TiffDirectory at(std::int64_t offset) const;

  struct Entry {
    int type;
    std::int64_t count;
    /// Where the values lie in the file.
    std::int64_t offset;
    std::int64_t bytes;
  };
  const std::map<int, Entry>& entries() const { return entries_; }
  std::optional<TiffField> field(int tag) const;
  /// The first value of a field.
  double number(int tag, double otherwise = 0) const;
  std::string text(int tag) const;
  /// Values from anywhere in the file. Throws FileError if they are not all in it.
  TiffField values_at(std::int64_t offset, int type, std::int64_t count) const;

  std::int64_t offset() const { return offset_; }
  /// The bytes that the directory and its values take in the file.
  std::int64_t size() const;
  /// The offset of the next directory, or 0.
  std::int64_t next() const { return next_; }
  bool is_big_tiff() const { return big_tiff_; }
  /// Whether the file's byte order is not this machine's.
  bool is_swapped() const { return swapped_; }

 private:
  void read(std::int64_t offset);
  /// An unsigned integer of the file's byte order, held below 2^62.
  std::int64_t integer_in(std::string_view bytes) const;

  const InputFile* file_;
  bool swapped_ = false;
  bool big_tiff_ = false;
  std::int64_t offset_ = 0;
  std::int64_t next_ = 0;
  std::map<int, Entry> entries_;
};

}  // namespace kernlink::io
