// Views of consecutive parts of an array.
#include "base/error.hpp"
#include "base/text.hpp"
#include "kernlink/views.hpp"
#include "ops/axes.hpp"

namespace kernlink {
namespace {

/// Each part takes a few hundred bytes on the host, even where it is empty.
constexpr std::int64_t max_parts = 1 << 24;

void require_few_parts(std::int64_t count, std::string_view name) {
  if (count > max_parts) fail("{}: {} parts are more than the limit of {}", name, count, max_parts);
}

/// Where each part after the first starts. The first `length % count` parts are longer by one.
std::vector<std::int64_t> even_cuts(std::int64_t length, std::int64_t count, std::string_view name) {
  if (count < 1) fail("{}: the number of parts must be at least 1, not {}", name, count);
  require_few_parts(count, name);
  std::vector<std::int64_t> cuts;
  cuts.reserve(count - 1);
  for (std::int64_t part = 1; part < count; ++part)
    cuts.push_back(part * (length / count) + std::min(part, length % count));
  return cuts;
}

std::vector<Array> parts_between(const Array& array, const Sections& sections, int along,
                                 std::string_view name) {
  const int axis = resolve_axis(along, View::of(array, name).shape, name);
  const auto* count = std::get_if<std::int64_t>(&sections);
  const std::vector<std::int64_t> cuts = count != nullptr ? even_cuts(array.shape()[axis], *count, name)
                                                          : std::get<std::vector<std::int64_t>>(sections);
  std::vector<Array> parts;
  parts.reserve(cuts.size() + 1);
  std::int64_t start = 0;
  for (const std::int64_t cut : cuts) {
    parts.push_back(part_along(array, axis, Slice{start, cut}));
    start = cut;
  }
  parts.push_back(part_along(array, axis, Slice{start}));
  return parts;
}

std::vector<Array> equal_parts(const Array& array, const Sections& sections, int axis,
                               std::string_view name) {
  const Shape& shape = View::of(array, name).shape;
  const std::int64_t length = shape[resolve_axis(axis, shape, name)];
  const auto* count = std::get_if<std::int64_t>(&sections);
  if (count != nullptr && *count > 0 && length % *count != 0) {
    fail("{}: axis {} of shape {} does not divide into {} equal parts; array_split makes unequal ones", name,
         axis, shape_text(shape), *count);
  }
  return parts_between(array, sections, axis, name);
}

}  // namespace

std::vector<Array> split(const Array& array, const Sections& sections, int axis) {
  return equal_parts(array, sections, axis, "split");
}

std::vector<Array> array_split(const Array& array, const Sections& sections, int axis) {
  return parts_between(array, sections, axis, "array_split");
}

std::vector<Array> vsplit(const Array& array, const Sections& sections) {
  if (array.ndim() < 2) fail("vsplit: shape {} has fewer than two axes", shape_text(array.shape()));
  return equal_parts(array, sections, 0, "vsplit");
}

std::vector<Array> hsplit(const Array& array, const Sections& sections) {
  return equal_parts(array, sections, array.ndim() > 1 ? 1 : 0, "hsplit");
}

std::vector<Array> dsplit(const Array& array, const Sections& sections) {
  return equal_parts(array, sections, 2, "dsplit");
}

std::vector<Array> unstack(const Array& array, int axis) {
  axis = resolve_axis(axis, View::of(array, "unstack").shape, "unstack");
  const std::int64_t count = array.shape()[axis];
  require_few_parts(count, "unstack");
  std::vector<Array> entries;
  entries.reserve(count);
  for (std::int64_t at = 0; at < count; ++at) entries.push_back(part_along(array, axis, at));
  return entries;
}

}  // namespace kernlink
