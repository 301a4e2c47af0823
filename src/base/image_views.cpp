#include "base/image_views.hpp"

#include <algorithm>
#include <cmath>

#include "base/image_properties.hpp"

namespace kernlink {
namespace {

bool takes_all(const AxisPick& pick) {
  return pick.count == pick.extent && (pick.step == 1 || pick.count == 1);
}

/// Keeps the names and display tables of the measured channels that are picked.
void pick_measured_channels(ImageProperties& image, const AxisPick& pick) {
  const std::vector<ImageChannel>& all = metadata_of(image).channels;
  // One rank's part of a split array describes the channels of all ranks.
  if (takes_all(pick) || std::ssize(all) != pick.extent) return;
  ImageMetadata metadata = *image.metadata;
  metadata.channels.clear();
  for (std::int64_t index = 0; index < pick.count; ++index)
    metadata.channels.push_back(all[pick.start + index * pick.step]);
  set_metadata(image, std::move(metadata));
}

/// Returns false unless what is picked of a colour's samples is all, all but alpha, or one.
bool pick_samples(ImageProperties& image, const AxisPick& pick) {
  if (takes_all(pick)) return true;
  const bool all_but_alpha =
      image.alpha && pick.start == 0 && pick.step == 1 && pick.count == pick.extent - 1;
  if (pick.count != 1 && !all_but_alpha) return false;
  image.alpha = false;
  if (pick.count == 1) image.color_space = ColorSpace::gray;
  return true;
}

}  // namespace

std::optional<ImageProperties> sliced_image(ImageProperties image, std::span<const AxisPick> picks) {
  std::vector<ImageAxis> all = image.all_axes();
  std::vector<ImageAxis> kept;
  for (std::size_t position = 0; position < all.size(); ++position) {
    ImageAxis& axis = all[position];
    const AxisPick& pick = picks[position];
    if (pick.drops_axis && (axis.name == 'Y' || axis.name == 'X')) return {};
    if (axis.name == 'C') pick_measured_channels(image, pick);
    if (axis.name == 'S' && !pick_samples(image, pick)) return {};
    if (image.channel_axis && position + 1 == all.size()) {
      if (pick.count == 0) return {};
      image.channel_axis = !pick.drops_axis;
    } else if (!pick.drops_axis) {
      axis.spacing *= std::abs(static_cast<double>(pick.step));
      kept.push_back(std::move(axis));
    }
  }
  set_axes(image, std::move(kept));
  return image;
}

std::optional<ImageProperties> transposed_image(ImageProperties image, std::span<const int> order) {
  const std::vector<ImageAxis> all = image.all_axes();
  std::vector<ImageAxis> axes;
  for (const int position : order) axes.push_back(all[position]);

  // A colour's samples must stay last. Measured channels may lie anywhere, and are the channel axis if last.
  const bool had_samples = all.back().name == 'S';
  if (had_samples && axes.back().name != 'S') return {};
  image.channel_axis = had_samples || axes.back().name == 'C';
  if (image.channel_axis) axes.pop_back();
  if (axes.back().name == 'C') return {};

  // The height is whichever of the plane's two axes comes first. Where no other axis has a meaning, the plane
  // is the last two.
  const auto is_in_plane = [](const ImageAxis& axis) { return axis.name == 'Y' || axis.name == 'X'; };
  if (std::ranges::count(axes, 'I', &ImageAxis::name) + 2 == std::ssize(axes)) {
    for (std::size_t position = 0; position < axes.size(); ++position)
      axes[position].name = position + 2 < axes.size() ? 'I' : 'X';
  }
  for (ImageAxis& axis : axes) {
    if (is_in_plane(axis)) axis.name = 'X';
  }
  std::ranges::find_if(axes, is_in_plane)->name = 'Y';
  set_axes(image, std::move(axes));
  return image;
}

}  // namespace kernlink
