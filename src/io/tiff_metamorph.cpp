// A MetaMorph stack has one directory, and tags of its own that count the planes and calibrate them.
#include <cmath>

#include "io/tiff_stack.hpp"

namespace kernlink::io {
namespace {

/// Pairs of a setting's number and its value, or the offset of a longer value.
constexpr int metamorph_settings_tag = 33628;
/// For each plane six numbers: its distance in Z as a fraction, and the day and the millisecond of its making
/// and of its last change.
constexpr int metamorph_planes_tag = 33629;

void calibrate_metamorph_plane(const TiffDirectory& directory, TiffStack& stack) {
  enum Setting { is_calibrated = 3, pixel_width = 4, pixel_height = 5, unit = 6 };
  const auto entry = directory.entries().find(metamorph_settings_tag);
  if (entry == directory.entries().end() || entry->second.type != TIFF_LONG) return;
  const TiffField pairs = directory.values_at(entry->second.offset, TIFF_LONG, 2 * entry->second.count);
  std::map<double, std::int64_t> settings;
  for (std::int64_t index = 0; index < pairs.count(); index += 2)
    settings[pairs.number(index)] = static_cast<std::int64_t>(pairs.number(index + 1));
  if (settings[is_calibrated] == 0 || settings[pixel_width] == 0 || settings[pixel_height] == 0) return;

  std::string name;
  if (settings[unit] != 0) {
    const double length = directory.values_at(settings[unit], TIFF_LONG, 1).number();
    if (length < 256) name = directory.values_at(settings[unit] + 4, TIFF_ASCII, std::lround(length)).text();
  }
  stack.axes = {{'Y', directory.values_at(settings[pixel_height], TIFF_RATIONAL, 1).number(), name},
                {'X', directory.values_at(settings[pixel_width], TIFF_RATIONAL, 1).number(), name}};
}

/// Planes that lie apart are along Z, and otherwise those that were made in turn are along T.
ImageAxis metamorph_axis(const TiffField& planes) {
  const std::int64_t count = planes.count() / 6;
  const auto distance = [&](std::int64_t plane) {
    const auto numerator = static_cast<std::int32_t>(static_cast<std::uint32_t>(planes.number(6 * plane)));
    return std::abs(numerator / planes.number(6 * plane + 1));
  };
  const auto seconds = [&](std::int64_t plane) {
    return (planes.number(6 * plane + 2) - planes.number(2)) * 86400 + planes.number(6 * plane + 3) / 1000;
  };
  bool lie_apart = true, evenly = true, in_turn = true;
  for (std::int64_t plane = 1; plane < count; ++plane) {
    lie_apart = lie_apart && distance(plane) > 0;
    evenly = evenly && distance(plane) == distance(1);
    in_turn = in_turn && seconds(plane) > seconds(plane - 1);
  }
  if (lie_apart) return {'Z', evenly ? distance(1) : 0, "µm"};
  if (in_turn) return {'T', (seconds(count - 1) - seconds(0)) / static_cast<double>(count - 1), "s"};
  return {'I'};
}

}  // namespace

std::optional<TiffStack> read_metamorph_stack(const TiffContents& contents) {
  const TiffDirectory& directory = contents.directory;
  const auto entry = directory.entries().find(metamorph_planes_tag);
  if (entry == directory.entries().end()) return {};
  const std::int64_t planes = entry->second.count;
  TiffStack stack(contents);
  stack.may_have_one_directory = true;
  // ImageJ's way of describing it is the nearest that others can read.
  stack.metadata.notes[tiff_layout_note] = "imagej";
  calibrate_metamorph_plane(directory, stack);
  if (planes > 1 && planes >= std::ssize(contents.pages)) {
    stack.add_slower_axis(metamorph_axis(directory.values_at(entry->second.offset, TIFF_LONG, 6 * planes)),
                          planes);
  } else {
    stack.add_slower_axis({'I'}, std::ssize(contents.pages));
  }
  return stack;
}

}  // namespace kernlink::io
