#include "kernlink/dtype.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <ostream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

using Kind = DType::Kind;

struct KindRow {
  std::string_view name;
  /// CUDALink's spelling, in lower case.
  std::string_view alias;
};

constexpr std::array<KindRow, 16> kinds{{{"bool", "boolean"},
                                         {"int8", "byte"},
                                         {"int16", "bit16"},
                                         {"int32", "integer32"},
                                         {"int64", "integer64"},
                                         {"uint8", "unsignedbyte"},
                                         {"uint16", "unsignedbit16"},
                                         {"uint32", "unsignedinteger"},
                                         {"uint64", "unsignedinteger64"},
                                         {"float16", "half"},
                                         {"float32", "float"},
                                         {"float64", "double"},
                                         {"complex64", "complexfloat"},
                                         {"complex128", "complexdouble"},
                                         {"real", "real"},
                                         {"complex", "complex"}}};

const KindRow& row(Kind kind) { return kinds[static_cast<std::size_t>(kind)]; }

DType parse(std::string_view spelling) {
  const std::string lower = lowercase(trimmed(spelling));
  const auto with_suffix = [&](std::string_view name, Kind kind) -> std::optional<DType> {
    if (!lower.starts_with(name)) return {};
    std::string_view rest = std::string_view(lower).substr(name.size());
    if (rest.empty()) return kind;
    if (rest.starts_with('[') && rest.ends_with(']')) {
      rest.remove_suffix(1);
    } else if (!rest.starts_with('x')) {
      return {};
    }
    int width = 0;
    const auto [end, error] = std::from_chars(rest.data() + 1, rest.data() + rest.size(), width);
    if (error != std::errc() || end != rest.data() + rest.size()) return {};
    return DType(kind).vector(width);
  };
  for (std::size_t index = 0; index < kinds.size(); ++index) {
    for (const std::string_view name : {kinds[index].name, kinds[index].alias}) {
      if (const auto type = with_suffix(name, static_cast<Kind>(index))) return *type;
    }
  }
  if (const auto type = with_suffix("integer", Kind::int64)) return *type;
  fail(
      "unknown element type `{}`; the types are bool, int8 to int64, uint8 to uint64, float16 to float64, "
      "complex64, complex128, real, complex, and vectors such as float32x3",
      spelling);
}

/// The bytes of the narrowest float that holds every value of `type`, or else of float64.
std::int64_t float_bytes(DType type) {
  if (type.is_complex()) return type.size() / 2;
  return type.is_floating() ? type.size() : std::min<std::int64_t>(type.size() * 2, 8);
}

DType combine(DType a, DType b) {
  if (a == b || b == bool_) return a;
  if (a == bool_) return b;
  if (a.is_integer() && b.is_integer()) {
    if (a.is_signed_integer() == b.is_signed_integer()) return a.size() > b.size() ? a : b;
    if (a.is_unsigned_integer()) std::swap(a, b);
    if (a.size() > b.size()) return a;
    return b == uint8 ? int16 : b == uint16 ? int32 : b == uint32 ? int64 : float64;
  }
  const std::int64_t bytes = std::max(float_bytes(a), float_bytes(b));
  if (a.is_complex() || b.is_complex()) return bytes == 8 ? complex128 : complex64;
  return bytes == 8 ? float64 : bytes == 4 ? float32 : float16;
}

}  // namespace

DType::DType(std::string_view name) : DType(parse(name)) {}

DType DType::wider_vector(int width) const {
  DType type = component();
  if (!is_integer() && !is_floating()) fail("there are no vectors of {}", type.name());
  if (width != 2 && width != 3 && width != 4 && width != 8 && width != 16) {
    fail("a vector has 2, 3, 4, 8 or 16 components, not {}", width);
  }
  type.width_ = static_cast<std::uint8_t>(width);
  return type;
}

std::string DType::name() const {
  return width_ == 1 ? std::string(row(kind_).name) : fmt::format("{}x{}", row(kind_).name, width());
}

std::ostream& operator<<(std::ostream& stream, DType type) { return stream << type.name(); }

DType result_type(DType a, DType b) {
  if (a.width() != b.width() && a.width() != 1 && b.width() != 1) {
    fail("{} and {} cannot be combined: they are vectors of different widths", a.name(), b.name());
  }
  return combine(a.component(), b.component()).vector(std::max(a.width(), b.width()));
}

}  // namespace kernlink
