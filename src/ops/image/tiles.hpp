#pragma once

#include "ops/image/filter.hpp"

namespace kernlink::image {

/// How a group of separable.kl or stencil.kl divides its work. The names are those of their parameters.
struct Tile {
  int group = 1;
  /// The outputs of a group, with the width in elements.
  int width = 0;
  int height = 0;
  int pack = 1;
  /// For each lane, which decides how many groups are resident.
  int registers = 64;
  bool folded = false;
  int staged_rows = 0;
  int staged_columns = 0;
  int pitch = 0;
  int down = 1;
  int down_run = 1;
  /// The rows and the elements that it reads, from the first of each.
  int rows_read = 0;
  std::int64_t elements_read = 0;
  std::int64_t shared_bytes = 0;
  // For separable.kl.
  int across = 1;
  int across_run = 1;
  int skew = 0;
  int line_rows = 0;
  int line_pitch = 0;
  // For stencil.kl.
  int piece_rows = 1;
  int piece_columns = 1;

  /// Sets the parameters of tile_load.kl and tile_store.kl and the counts of tiles, and returns the number of
  /// groups.
  std::int64_t configure(Builtin& kernel, FilterArguments& arguments, const Volume& volume, DType input,
                         DType output) const;
  /// For a kernel that stages its tile once for each of so many pieces of its taps.
  Builtin::Fused fused(const Volume& volume, std::int64_t pieces) const;
};

/// The types that a value passes through.
struct Route {
  DType input;
  DType staged;
  DType middle;
  DType output;
};

/// None where the filter is too long for a tile.
std::optional<Tile> separable_tile(const Job& job, const Volume& volume, const Route& route, bool weighted);
Tile stencil_tile(const Job& job, const Volume& volume, const Route& route);

}  // namespace kernlink::image
