#pragma once

#include <array>
#include <utility>

#include "timing.hpp"

// The image rows' data and reference, for Kernlink and for NPP. peers.py does the same.
namespace bench {

/// "erode-7" and "box-15" give a radius, and are RGB. "convolve-5" gives a side, and is float32 unless it
/// ends in "-rgb". "rotate-30" gives degrees, and is float32 with zeros outside.
struct ImageRow {
  ImageRow(const std::string& row, std::int64_t pixels)
      : operation(row.substr(0, row.find('-'))),
        channels(operation == "erode" || operation == "box" || row.find("rgb") != std::string::npos ? 3 : 1),
        side(static_cast<int>(std::lround(std::sqrt(pixels)))),
        taps(std::stoi(row.substr(row.find('-') + 1))) {
    if (operation == "rotate") degrees = std::exchange(taps, 1);
    if (operation == "erode" || operation == "box") taps = 2 * taps + 1;
    for (int index = 0; index < taps * taps; ++index)
      weights.push_back(random_at(index, 1) * 2 / static_cast<float>(taps * taps));
  }

  std::int64_t count() const { return std::int64_t{side} * side * channels; }

  /// Bytes are noise on a slope, or the least of a large window would always be 0.
  float value(std::int64_t index) const {
    const std::int64_t pixel = index / channels;
    return channels == 1 ? random_at(index, 0)
                         : std::floor(random_at(index, 0) * 128) + (pixel / side + pixel % side) / 64 % 128;
  }

  template <class T>
  void fill(T* values) const {
    for (std::int64_t index = 0; index < count(); ++index) values[index] = static_cast<T>(value(index));
  }

  /// From a result's (x, y, 1) to the input's x and y.
  std::array<std::array<double, 3>, 2> rotation() const {
    const double angle = degrees * std::acos(-1) / 180, c = std::cos(angle), s = std::sin(angle),
                 centre = (side - 1) / 2.0;
    return {{{c, -s, centre * (1 - c + s)}, {s, c, centre * (1 - c - s)}}};
  }

  /// NaN at the input's edge, where libraries differ.
  double rotated(std::int64_t index) const {
    const std::int64_t row = index / side, column = index % side;
    const auto [to_x, to_y] = rotation();
    const double x = to_x[0] * column + to_x[1] * row + to_x[2],
                 y = to_y[0] * column + to_y[1] * row + to_y[2];
    if (std::min(x, y) < 0 || std::max(x, y) >= side - 1) return NAN;
    const auto at = static_cast<std::int64_t>(y) * side + static_cast<std::int64_t>(x);
    const auto along = [&](std::int64_t left) {
      return value(left) + std::fmod(x, 1) * (value(left + 1) - value(left));
    };
    return along(at) + std::fmod(y, 1) * (along(at + side) - along(at));
  }

  double expected(std::int64_t index) const {
    if (operation == "rotate") return rotated(index);
    const std::int64_t pixel = index / channels;
    double least = 255, sum = 0;
    for (int tap = 0; tap < taps * taps; ++tap) {
      const auto y = std::clamp<std::int64_t>(pixel / side + taps / 2 - tap / taps, 0, side - 1);
      const auto x = std::clamp<std::int64_t>(pixel % side + taps / 2 - tap % taps, 0, side - 1);
      const double seen = value((y * side + x) * channels + index % channels);
      least = std::min(least, seen);
      sum += seen * (operation == "box" ? 1.0 / (taps * taps) : weights[tap]);
    }
    return operation == "erode" ? least : channels == 3 ? std::min(sum, 255.0) : sum;
  }

  /// Checks the last element and some thousand others. Bytes may be a level off, as NPP's are.
  template <class T>
  void check(const T* got) const {
    for (std::int64_t index = count() - 1; index >= 0; index -= count() / 1009) {
      const double wanted = expected(index);
      // Peers find places in float32.
      if (operation == "rotate" && (std::isnan(wanted) || std::abs(got[index] - wanted) < 5e-3)) continue;
      if (channels == 1 || std::abs(got[index] - wanted) > (operation == "erode" ? 0 : 1.001))
        require_close(got[index], wanted);
    }
  }

  std::string operation;
  int channels;
  int side;
  int taps;
  int degrees = 0;
  std::vector<float> weights;
};

}  // namespace bench
