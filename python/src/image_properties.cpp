// Between the library's image properties and the record of _records.py, whose values are plain so that they
// pickle.
#include "binding.hpp"

namespace binding {
namespace {

std::string bytes_in(nb::handle value) {
  const auto bytes = nb::cast<nb::bytes>(value);
  return {bytes.c_str(), bytes.size()};
}

nb::bytes as_bytes(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

kl::ImageNotes notes_in(nb::handle pairs) {
  kl::ImageNotes notes;
  for (const nb::handle pair : pairs) notes[nb::cast<std::string>(pair[0])] = bytes_in(pair[1]);
  return notes;
}

nb::tuple as_pairs(const kl::ImageNotes& notes) {
  nb::list pairs;
  for (const auto& [key, value] : notes) pairs.append(nb::make_tuple(text(key), as_bytes(value)));
  return nb::tuple(pairs);
}

/// All but the channel axis, which the record has last.
std::vector<kl::ImageAxis> axes_in(nb::handle properties, bool channel_axis) {
  auto names = nb::cast<std::string>(properties.attr("axes"));
  if (channel_axis && (names.ends_with('C') || names.ends_with('S'))) names.pop_back();
  std::vector<kl::ImageAxis> axes;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto spacing = nb::cast<std::optional<double>>(properties.attr("spacing")[index]);
    axes.push_back(
        {names[index], spacing.value_or(0), nb::cast<std::string>(properties.attr("units")[index])});
  }
  return axes;
}

std::shared_ptr<const kl::ImageMetadata> metadata_in(nb::handle properties) {
  kl::ImageMetadata metadata{.icc_profile = bytes_in(properties.attr("icc_profile")),
                             .exif = bytes_in(properties.attr("exif")),
                             .notes = notes_in(properties.attr("notes"))};
  for (const nb::handle name : properties.attr("channel_names"))
    metadata.channels.push_back({nb::cast<std::string>(name)});
  const nb::object notes = properties.attr("channel_notes");
  for (std::size_t index = 0; index < std::min(nb::len(notes), metadata.channels.size()); ++index)
    metadata.channels[index].notes = notes_in(notes[index]);
  if (metadata == kl::ImageMetadata()) return nullptr;
  return std::make_shared<const kl::ImageMetadata>(std::move(metadata));
}

}  // namespace

std::optional<kl::ImageProperties> image_of(nb::handle properties) {
  if (properties.is_none()) return {};
  const bool rgb = properties.attr("color_space").equal(nb::str("rgb"));
  const bool channel_axis = nb::cast<bool>(properties.attr("channel_axis"));
  return kl::ImageProperties{.page_axis = nb::cast<bool>(properties.attr("page_axis")),
                             .channel_axis = channel_axis,
                             .color_space = rgb ? kl::ColorSpace::rgb : kl::ColorSpace::gray,
                             .alpha = nb::cast<bool>(properties.attr("alpha")),
                             .depth = nb::cast<int>(properties.attr("depth")),
                             .range = nb::cast<double>(properties.attr("range")),
                             .signed_samples = nb::cast<bool>(properties.attr("signed_samples")),
                             .counts = nb::cast<bool>(properties.attr("counts")),
                             .axes = axes_in(properties, channel_axis),
                             .metadata = metadata_in(properties)};
}

std::optional<ImageProperties> from_image(const std::optional<kl::ImageProperties>& image) {
  if (!image) return {};
  nb::list spacing, units, channel_names, channel_notes;
  for (const kl::ImageAxis& axis : image->all_axes()) {
    spacing.append(axis.spacing > 0 ? std::optional(axis.spacing) : std::nullopt);
    units.append(text(axis.unit));
  }
  const kl::ImageMetadata none;
  const kl::ImageMetadata& metadata = image->metadata ? *image->metadata : none;
  for (const kl::ImageChannel& channel : metadata.channels) {
    channel_names.append(text(channel.name));
    channel_notes.append(as_pairs(channel.notes));
  }
  return nb::borrow<ImageProperties>(python("_records", "ImageProperties")(
      image->page_axis, image->channel_axis, image->color_space == kl::ColorSpace::rgb ? "rgb" : "gray",
      image->alpha, image->depth, image->range, image->signed_samples, image->counts, image->axis_names(),
      nb::tuple(spacing), nb::tuple(units), nb::tuple(channel_names), as_bytes(metadata.icc_profile),
      as_bytes(metadata.exif), as_pairs(metadata.notes), nb::tuple(channel_notes)));
}

}  // namespace binding
