// A header that host and device share.
#ifndef SHAPES_H
#define SHAPES_H

#include <stdint.h>

#include <string>
#include <vector>

#define TILE 16
#define BOTH __host__ __device__ inline

struct Disc {
  float x, y, radius;
  int32_t label;

  BOTH bool holds(float at_x, float at_y) const { return hypotf(at_x - x, at_y - y) <= radius; }
  std::string describe() const { return "disc " + std::to_string(label); }
};

std::vector<Disc> read_discs(const std::string& path);

#endif
