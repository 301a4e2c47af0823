#include "io/tiff_directory.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/convert.hpp"

namespace kernlink::io {
namespace {

/// The type of one number of a field. A fraction is two of them. None for a type that TIFF does not define.
std::optional<DType> number_type(int type) {
  switch (type) {
    case TIFF_BYTE:
    case TIFF_ASCII:
    case TIFF_UNDEFINED: return uint8;
    case TIFF_SBYTE: return int8;
    case TIFF_SHORT: return uint16;
    case TIFF_SSHORT: return int16;
    case TIFF_LONG:
    case TIFF_IFD:
    case TIFF_RATIONAL: return uint32;
    case TIFF_SLONG:
    case TIFF_SRATIONAL: return int32;
    case TIFF_LONG8:
    case TIFF_IFD8: return uint64;
    case TIFF_SLONG8: return int64;
    case TIFF_FLOAT: return float32;
    case TIFF_DOUBLE: return float64;
    default: return {};
  }
}

bool is_fraction(int type) { return type == TIFF_RATIONAL || type == TIFF_SRATIONAL; }

std::int64_t value_size(int type) {
  return number_type(type).value_or(uint8).size() * (is_fraction(type) ? 2 : 1);
}

/// Appends the low `size` bytes of `value`, in this machine's order.
void append_integer(std::string& bytes, std::uint64_t value, std::size_t size) {
  bytes.append(reinterpret_cast<const char*>(&value) + (little_endian ? 0 : sizeof value - size), size);
}

}  // namespace

TiffField TiffField::of_fraction(double value) {
  // The convergents of a continued fraction, for as long as both of their terms fit.
  constexpr double most = UINT32_MAX;
  value = std::clamp(value, 1 / most, most);
  std::array<double, 2> last{1, 0}, best{std::floor(value), 1};
  for (double rest = value; std::abs(best[0] / best[1] - value) > 1e-14 * value;) {
    rest = 1 / (rest - std::floor(rest));
    const std::array next{std::floor(rest) * best[0] + last[0], std::floor(rest) * best[1] + last[1]};
    if (!(next[0] <= most && next[1] <= most)) break;
    last = std::exchange(best, next);
  }
  return of<std::uint32_t>(TIFF_RATIONAL,
                           {static_cast<std::uint32_t>(best[0]), static_cast<std::uint32_t>(best[1])});
}

std::int64_t TiffField::count() const { return std::ssize(bytes) / value_size(type); }

double TiffField::number(std::int64_t index) const {
  const std::optional<DType> stored = number_type(type);
  if (!stored || index >= count()) return 0;
  std::array<double, 2> terms{0, 1};
  for (int term = 0; term < (is_fraction(type) ? 2 : 1); ++term)
    encode(decode(&bytes[index * value_size(type) + term * stored->size()], *stored), float64, &terms[term]);
  return terms[1] == 0 ? 0 : terms[0] / terms[1];
}

TiffField TiffField::swapped() const {
  TiffField other = *this;
  const std::int64_t size = number_type(type).value_or(uint8).size();
  for (std::int64_t at = 0; size > 1 && at + size <= std::ssize(bytes); at += size)
    std::reverse(&other.bytes[at], &other.bytes[at] + size);
  return other;
}

std::string encode_directory(const TiffFields& fields, std::int64_t offset, std::int64_t next,
                             bool big_tiff) {
  const std::size_t word = big_tiff ? 8 : 4;
  std::string directory, long_values;
  append_integer(directory, fields.size(), big_tiff ? 8 : 2);
  const std::size_t directory_size = directory.size() + fields.size() * (4 + 2 * word) + word;
  for (const auto& [tag, field] : fields) {
    append_integer(directory, tag, 2);
    append_integer(directory, field.type, 2);
    append_integer(directory, field.count(), word);
    if (field.bytes.size() <= word) {
      directory += field.bytes + std::string(word - field.bytes.size(), '\0');
      continue;
    }
    append_integer(directory, offset + directory_size + long_values.size(), word);
    // Every offset in a TIFF is even.
    long_values += field.bytes + std::string(field.bytes.size() % 2, '\0');
  }
  append_integer(directory, next, word);
  return directory + long_values;
}

TiffDirectory::TiffDirectory(const InputFile& file) : file_(&file) {
  const std::string header = file.bytes(0, 16);
  swapped_ = header.starts_with("II") != little_endian;
  big_tiff_ = integer_in(header.substr(2, 2)) == TIFF_VERSION_BIG;
  const std::size_t word = big_tiff_ ? 8 : 4;
  if (header.size() < 2 * word) file.refuse("it is truncated");
  read(integer_in(header.substr(word, word)));
}

TiffDirectory TiffDirectory::at(std::int64_t offset) const {
  TiffDirectory other = *this;
  other.read(offset);
  return other;
}

void TiffDirectory::read(std::int64_t offset) {
  const auto require = [&](bool holds) {
    if (!holds) file_->refuse("it is truncated or damaged: its directory at byte {} is not whole", offset);
  };
  const std::int64_t word = big_tiff_ ? 8 : 4, count_size = big_tiff_ ? 8 : 2, entry_size = 4 + 2 * word;
  require(offset >= 2 * word && offset + count_size <= file_->size());
  const std::int64_t count = integer_in(file_->bytes(offset, count_size)), start = offset + count_size;
  require(count <= UINT16_MAX && start + count * entry_size + word <= file_->size());
  const std::string table = file_->bytes(start, count * entry_size + word);
  const auto integer_at = [&](std::int64_t at, std::int64_t size) {
    return integer_in(std::string_view(table).substr(at, size));
  };

  entries_.clear();
  for (std::int64_t at = 0; at < count * entry_size; at += entry_size) {
    const int tag = static_cast<int>(integer_at(at, 2));
    Entry entry{.type = static_cast<int>(integer_at(at + 2, 2)), .count = integer_at(at + 4, word)};
    if (!number_type(entry.type)) continue;
    entry.bytes = std::min(entry.count, file_->size()) * value_size(entry.type);
    entry.offset = entry.bytes <= word ? start + at + 4 + word : integer_at(at + 4 + word, word);
    const bool is_whole = entry.offset + entry.bytes <= file_->size();
    // Programs leave broken fields of their own in files that are otherwise good.
    const bool is_private = tag >= 32768 && tag != TIFFTAG_ICCPROFILE;
    require(is_whole || is_private);
    if (is_whole) entries_.emplace(tag, entry);
  }
  offset_ = offset;
  next_ = integer_at(count * entry_size, word);
}

std::int64_t TiffDirectory::integer_in(std::string_view bytes) const {
  const bool lowest_first = swapped_ != little_endian;
  std::uint64_t value = 0;
  for (std::size_t index = 0; index < bytes.size(); ++index)
    value = value << 8 | static_cast<std::uint8_t>(bytes[lowest_first ? bytes.size() - 1 - index : index]);
  return static_cast<std::int64_t>(std::min(value, std::uint64_t{1} << 62));
}

TiffField TiffDirectory::values_at(std::int64_t offset, int type, std::int64_t count) const {
  if (offset + count * value_size(type) > file_->size())
    file_->refuse("it is truncated or damaged: the values at byte {} are not whole", offset);
  TiffField field{type, file_->bytes(offset, count * value_size(type))};
  if (swapped_) return field.swapped();
  return field;
}

std::int64_t TiffDirectory::size() const {
  // A directory is the number of its entries, the entries, and the next one's offset. An entry holds a value
  // of up to one word.
  const std::int64_t word = big_tiff_ ? 8 : 4;
  std::int64_t size = (big_tiff_ ? 8 : 2) + (4 + 2 * word) * std::ssize(entries_) + word;
  for (const auto& [tag, entry] : entries_) {
    if (entry.bytes > word) size += entry.bytes;
  }
  return size;
}

std::optional<TiffField> TiffDirectory::field(int tag) const {
  const auto found = entries_.find(tag);
  if (found == entries_.end()) return {};
  return values_at(found->second.offset, found->second.type, found->second.count);
}

double TiffDirectory::number(int tag, double otherwise) const {
  const auto found = entries_.find(tag);
  if (found == entries_.end() || found->second.count == 0) return otherwise;
  return values_at(found->second.offset, found->second.type, 1).number();
}

std::string TiffDirectory::text(int tag) const { return field(tag).value_or(TiffField{}).text(); }

}  // namespace kernlink::io
