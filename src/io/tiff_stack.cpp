#include "io/tiff_stack.hpp"

#include "base/image_properties.hpp"
#include "base/shape.hpp"

namespace kernlink::io {

double TiffStack::pages(const TiffPage& page) const {
  double samples = is_flat ? 1 : page.samples;
  for (const std::int64_t extent : shape) samples *= static_cast<double>(extent);
  return samples / static_cast<double>(page.width * page.height * page.samples);
}

std::int64_t TiffImage::extent_of(char name) const {
  const std::size_t position = names_of(axes).find(name);
  return position == std::string::npos ? 1 : shape[position];
}

ImageAxis TiffImage::axis_named(char name) const {
  const std::size_t position = names_of(axes).find(name);
  return position == std::string::npos ? ImageAxis{name} : axes[position];
}

std::int64_t TiffImage::pages() const { return element_count({shape.begin(), shape.end() - 2}); }

std::span<const ImageChannel> TiffImage::channels() const {
  const std::vector<ImageChannel>& all = metadata_of(image).channels;
  const std::int64_t count = image.axis_names().ends_with('C') ? samples : extent_of('C');
  if (std::ssize(all) != count) return {};
  return all;
}

}  // namespace kernlink::io
