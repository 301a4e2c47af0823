#include <algorithm>

#include "batch.hpp"
#include "commands.hpp"
#include "kernlink/kernlink.hpp"
#include "literals.hpp"
#include "outputs.hpp"

namespace cli {
namespace {

kl::Shape extents_option(std::string_view option, const std::string& text, std::string_view example) {
  const auto extents = parse_extents(text);
  if (!extents) wrong_usage("{} takes sizes such as {}, not `{}`", option, example, text);
  return *extents;
}

/// From `2,1,1` or `2x1x1`.
template <std::size_t count>
std::array<double, count> numbers_option(std::string_view option, std::string text) {
  std::ranges::replace(text, 'x', ',');
  const List list =
      parse_list(trimmed(text).starts_with('[') ? std::string(trimmed(text)) : '[' + text + ']');
  if (list.values.size() != count)
    wrong_usage("{} takes {} numbers with commas between, not `{}`", option, count, text);
  std::array<double, count> values{};
  for (std::size_t index = 0; index < count; ++index) {
    std::visit(
        [&]<class T>(T number) {
          kl::HostView(&number, kl::dtype_of<T>, {}).get(&values[index], kl::float64, 1);
        },
        list.values[index].value());
  }
  return values;
}

std::filesystem::path frame_path(std::string pattern, int frame, int frames) {
  const std::size_t at = pattern.find("{frame}");
  if (at == pattern.npos && frames > 1)
    wrong_usage("with --frames, -o needs {{frame}} in its name, as in 'turn/{{frame}}.png'");
  const std::size_t digits = std::max<std::size_t>(std::to_string(frames - 1).size(), 3);
  return at == pattern.npos ? pattern : pattern.replace(at, 7, fmt::format("{:0{}}", frame, digits));
}

kl::Array one_channel(const kl::Array& volume, const RenderOptions& options) {
  const std::int64_t channels = volume.ndim() == 4 ? volume.shape().back() : 1;
  if (channels > 1 && !options.channel) {
    wrong_usage("{} has {} channels, and one is drawn at a time; pick it with --channel, from 0 to {}",
                options.volume, channels, channels - 1);
  }
  const std::int64_t channel = options.channel.value_or(0);
  if (channel < 0 || channel >= channels)
    wrong_usage("--channel is from 0 to {} for {}, not {}", channels - 1, options.volume, channel);
  if (volume.ndim() == 3) return volume;
  return volume.slice(kl::Slice{}, kl::Slice{}, kl::Slice{}, channel);
}

}  // namespace

int render(const RenderOptions& options, std::optional<kl::Device> device) {
  kl::RenderOptions view = options.view;
  view.shape = extents_option("--size", options.size, "1024x768");
  std::ranges::reverse(view.shape);
  if (view.shape.size() == 1) view.shape.push_back(view.shape[0]);
  if (options.spacing) view.spacing = numbers_option<3>("--spacing", *options.spacing);
  if (options.window) view.window = numbers_option<2>("--window", *options.window);
  view.transfer = options.transfer;
  if (!extension_of(options.transfer).empty()) view.transfer = kl::read(options.transfer);
  const std::filesystem::path first = frame_path(options.output, 0, options.frames);
  kl::detail::require_writable_format(first);
  if (options.frames > 1 && first.has_parent_path()) std::filesystem::create_directories(first.parent_path());
  parse_outputs({std::filesystem::absolute(first)});

  kl::VolumeOptions file{.offset = options.offset, .big_endian = options.big_endian, .device = device};
  if (options.shape) file.shape = extents_option("--shape", *options.shape, "174x512x512");
  if (options.dtype) file.dtype = *options.dtype;
  const kl::Array volume = one_channel(kl::read_volume(options.volume, file), options);
  kl::write(first, kl::render_volume(volume, view));

  std::vector<Item> rest;
  for (int frame = 1; frame < options.frames; ++frame)
    rest.push_back({std::to_string(frame), {{"", frame_path(options.output, frame, options.frames)}}});
  const auto draw = [&](const Item& item) {
    const int frame = std::stoi(item.name);
    kl::RenderOptions turned = view;
    turned.azimuth += 360.0 * frame / options.frames;
    kl::write(item.files[0].second, kl::render_volume(volume, turned));
    return std::string();
  };
  return rest.empty() || run_batch(rest, {}, draw, [](const std::string&) {}) == 0 ? 0 : failure_status;
}

}  // namespace cli
