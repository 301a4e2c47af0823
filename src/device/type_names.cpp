#include "device/type_names.hpp"

#include <array>
#include <utility>

namespace kernlink {

std::optional<DType> dtype_of_c_type(std::string_view name) {
  using Row = std::pair<std::string_view, DType>;
  static constexpr auto scalars = std::to_array<Row>({{"bool", bool_},
                                                      {"signed char", int8},
                                                      {"unsigned char", uint8},
                                                      {"unsigned short", uint16},
                                                      {"unsigned int", uint32},
                                                      {"unsigned long", uint64},
                                                      {"long long", int64},
                                                      {"unsigned long long", uint64}});
  static constexpr auto components = std::to_array<Row>({{"char", int8},
                                                         {"uchar", uint8},
                                                         {"short", int16},
                                                         {"ushort", uint16},
                                                         {"int", int32},
                                                         {"uint", uint32},
                                                         {"long", int64},
                                                         {"ulong", uint64},
                                                         {"longlong", int64},
                                                         {"ulonglong", uint64},
                                                         {"half", float16},
                                                         {"__half", float16},
                                                         {"float", float32},
                                                         {"double", float64}});
  static constexpr auto widths = std::to_array<std::pair<std::string_view, int>>(
      {{"", 1}, {"1", 1}, {"2", 2}, {"3", 3}, {"4", 4}, {"4_16a", 4}, {"4_32a", 4}, {"8", 8}, {"16", 16}});

  for (const auto& [spelling, type] : scalars) {
    if (name == spelling) return type;
  }
  for (const auto& [spelling, type] : components) {
    if (!name.starts_with(spelling)) continue;
    for (const auto& [suffix, width] : widths) {
      if (name.substr(spelling.size()) == suffix) return type.vector(width);
    }
  }
  if (name.ends_with("::complex<float>")) return complex64;
  if (name.ends_with("::complex<double>")) return complex128;
  return {};
}

}  // namespace kernlink
