#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "checks.hpp"

namespace cli::checks {
namespace {

template <class T>
struct Picture {
  static constexpr std::int64_t height = 301, width = 517, size = height * width;
  std::vector<T> pixels = drawn<T>(size, 0, 256);

  kl::Array loaded() const { return kl::load({pixels, {height, width}}); }
  /// The pixels at the edges go on beyond them.
  double at(std::int64_t row, std::int64_t column) const {
    return pixels[std::clamp<std::int64_t>(row, 0, height - 1) * width +
                  std::clamp<std::int64_t>(column, 0, width - 1)];
  }

  /// What `combine` makes of each pixel's window, a square or a disk in row-major order.
  template <class Combine>
  std::vector<double> filtered(int radius, Combine combine, bool is_disk = false) const {
    std::vector<double> window;
    return tabulated(size, [&](auto place) {
      window.clear();
      for (int down = -radius; down <= radius; ++down) {
        for (int right = -radius; right <= radius; ++right) {
          if (!is_disk || down * down + right * right <= radius * radius)
            window.push_back(at(place / width + down, place % width + right));
        }
      }
      return combine(window);
    });
  }
};

void morphology() {
  const Picture<std::uint8_t> picture;
  const auto least = [](const auto& window) { return std::ranges::min(window); };
  const auto greatest = [](const auto& window) { return std::ranges::max(window); };
  for (const int radius : {1, 4, 7, 15}) {
    expect(fmt::format("erode of uint8 at radius {}", radius), kl::image::erode(picture.loaded(), radius),
           picture.filtered(radius, least));
  }
  expect("dilate by a disk", kl::image::dilate(picture.loaded(), {.mask = kl::image::disk(5)}),
         picture.filtered(5, greatest, true));
}

void convolution() {
  const Picture<float> picture;
  const auto weights = drawn<float>(25, -1, 1, 2);
  const auto weighted = [&](const auto& window) {
    return std::inner_product(window.begin(), window.end(), weights.rbegin(), 0.0);
  };
  const kl::Array kernel = kl::load({weights, {5, 5}});
  const std::vector<double> convolved = picture.filtered(2, weighted);
  expect("convolve", kl::image::convolve(picture.loaded(), kernel), convolved, 1e-5);
  expect("convolve by the FFT",
         kl::image::convolve(picture.loaded(), kernel, {.method = kl::image::Method::fft}), convolved, 1e-5);
  const auto mean = [](const auto& window) {
    return std::accumulate(window.begin(), window.end(), 0.0) / window.size();
  };
  expect("box_filter", kl::image::box_filter(picture.loaded(), 6), picture.filtered(6, mean), 1e-5);
}

void medians() {
  const Picture<std::uint8_t> picture;
  const auto middle = [](auto& window) {
    std::ranges::nth_element(window, window.begin() + window.size() / 2);
    return window[window.size() / 2];
  };
  for (const int radius : {1, 6}) {
    expect(fmt::format("median at radius {}", radius), kl::image::median(picture.loaded(), radius),
           picture.filtered(radius, middle));
  }
}

void warping() {
  const Picture<float> picture;
  const std::vector<float> shift{1, 0, 2.5, 0, 1, -3};
  const auto shifted = [&](auto place) {
    const std::int64_t row = place / picture.width + 2, column = place % picture.width - 3;
    return (picture.at(row, column) + picture.at(row + 1, column)) / 2;
  };
  expect("warp", kl::image::warp(picture.loaded(), kl::load({shift, {2, 3}})),
         tabulated(picture.size, shifted), 1e-5);
}

/// Numbers the objects of the pixels above `level` in raster order, by flooding each.
std::vector<double> labels_of(const Picture<std::uint8_t>& picture, int level) {
  constexpr std::int64_t width = Picture<std::uint8_t>::width;
  std::vector<double> labels(picture.size);
  double count = 0;
  for (std::int64_t start = 0; start < picture.size; ++start) {
    if (picture.pixels[start] <= level || labels[start] != 0) continue;
    ++count;
    for (std::vector<std::int64_t> waiting{start}; !waiting.empty();) {
      const std::int64_t place = waiting.back();
      waiting.pop_back();
      if (place < 0 || place >= picture.size || picture.pixels[place] <= level || labels[place] != 0)
        continue;
      labels[place] = count;
      waiting.insert(waiting.end(), {place - width, place + width});
      if (place % width > 0) waiting.push_back(place - 1);
      if (place % width < width - 1) waiting.push_back(place + 1);
    }
  }
  return labels;
}

void objects() {
  const Picture<std::uint8_t> picture;
  const std::vector<double> labels = labels_of(picture, 108);
  const kl::Array found = kl::image::label(picture.loaded() > 108);
  expect("label", found, labels);
  std::vector<double> areas(std::lround(std::ranges::max(labels)));
  for (const double label : labels) {
    if (label > 0) ++areas[std::lround(label) - 1];
  }
  expect("measure", kl::image::measure(found, {}, {.properties = {"area"}})["area"], areas);

  std::vector<std::int64_t> zeros;
  for (std::int64_t place = 0; place < picture.size; ++place) {
    if (picture.pixels[place] == 0) zeros.push_back(place);
  }
  const auto to_nearest_zero = [&](auto place) {
    std::int64_t least = INT64_MAX;
    for (const std::int64_t zero : zeros) {
      const std::int64_t down = zero / picture.width - place / picture.width;
      const std::int64_t right = zero % picture.width - place % picture.width;
      least = std::min(least, down * down + right * right);
    }
    return std::sqrt(least);
  };
  expect("distance", kl::image::distance(picture.loaded()), tabulated(picture.size, to_nearest_zero), 1e-6);
}

void textures() {
  const Picture<float> picture;
  const auto places = drawn<std::int32_t>(5000, 0, picture.size, 2);
  // Each lies midway between a texel's centre and that of the next in its row.
  std::vector<float> coordinates;
  for (const std::int32_t place : places) {
    const std::int64_t row = place / picture.width, column = place % picture.width;
    coordinates.insert(coordinates.end(), {column + 1.0F, row + 0.5F});
  }
  const auto blended = [&](auto at) {
    const std::int64_t row = places[at] / picture.width, column = places[at] % picture.width;
    return (picture.at(row, column) + picture.at(row, column + 1)) / 2;
  };
  const kl::Texture texture(picture.loaded(), {.filter = "linear"});
  expect("a linear texture", texture.sample(kl::load({coordinates, {5000, 2}})), tabulated(5000, blended),
         1e-4);
}

void volumes() {
  // A ray through the middle meets the bright core, and one through a corner meets nothing.
  const kl::Array volume = kl::zeros({32, 32, 32}, {.dtype = kl::uint8});
  volume({8, 24}, {8, 24}, {8, 24}).assign(255);
  const kl::Array picture = kl::render_volume(volume, {.shape = {64, 64}, .mode = "maximum"});
  expect("the middle of a rendered cube", picture(32, 32), {255, 255, 255});
  expect("the corner of its picture", picture(0, 0), {0, 0, 0});
}

void files() {
  const Picture<std::uint8_t> picture;
  const char* parent = std::getenv("TMPDIR");
  std::string folder = std::filesystem::path(parent != nullptr ? parent : "/tmp") / "kernlink-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    throw kl::FileError("cannot make the folder " + folder + " (TMPDIR names another place)");
  const auto remove = [](const std::string* path) { std::filesystem::remove_all(*path); };
  const std::unique_ptr<std::string, decltype(remove)> removal(&folder, remove);
  for (const std::string extension : {"png", "tif", "pgm", "npy", "csv"}) {
    const std::filesystem::path path = std::filesystem::path(folder) / ("picture." + extension);
    kl::write(path, picture.loaded(), {.compression = extension == "tif" ? "deflate" : "none"});
    expect("a file of type ." + extension, kl::read(path), {picture.pixels.begin(), picture.pixels.end()});
  }
  kl::write(folder + "/gray.jpg", kl::load({std::vector<std::uint8_t>(64, 100), {8, 8}}));
  expect("a JPEG file", kl::read(folder + "/gray.jpg"), std::vector<double>(64, 100), 0.01);
  std::ofstream(folder + "/red.svg") << R"(<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1">)"
                                     << R"(<rect width="1" height="1" fill="red"/></svg>)";
  expect("an SVG file", kl::read(folder + "/red.svg")(0, 0, {0, 3}), {255, 0, 0});
}

}  // namespace

std::vector<Check> of_images() {
  return {
      {"morphology", morphology}, {"convolution", convolution}, {"medians", medians}, {"warping", warping},
      {"objects", objects},       {"textures", textures},       {"volumes", volumes}, {"files", files}};
}

}  // namespace cli::checks
