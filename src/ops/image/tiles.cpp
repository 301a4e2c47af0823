#include "ops/image/tiles.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/shape.hpp"

namespace kernlink::image {
namespace {

/// What OpenCL's GPUs, and CUDA's without asking, give a group.
constexpr std::int64_t most_shared_bytes = 48 << 10;
/// A CPU's tile stays in its second-level cache.
constexpr std::int64_t most_cached_bytes = 192 << 10;
/// With fewer rows than this, a tile is better made of parts of one row.
constexpr std::int64_t folded_below = 16;

std::int64_t shared_budget(const Job& job) {
  return std::min(most_shared_bytes, job.context.info().shared_memory_bytes);
}

/// At least `columns`, and an odd number of the banks' words.
int odd_pitch(std::int64_t columns, DType type) {
  const std::int64_t per_word = std::max<std::int64_t>(4 / type.size(), 1);
  return static_cast<int>((divided_up(columns, per_word) | 1) * per_word);
}

/// Where rows are not aligned for it, a wide value is best loaded alone.
int pack_for(const Volume& volume, DType input, int bytes) {
  const int pack = bytes / static_cast<int>(input.size());
  return input.size() < 4 || volume.row_length() % pack == 0 ? pack : 1;
}

/// Works out the arrays of a separable tile whose outputs and slab are set.
void lay_out(Tile& tile, const Volume& volume, const Route& route) {
  const auto reach = static_cast<int>(volume.taps[1] - 1);
  tile.line_rows = static_cast<int>(rounded_up(tile.height, tile.down)) + reach;
  if (volume.taps[2] == 1) {
    tile.staged_rows = tile.height + reach;
    tile.elements_read = tile.staged_columns = tile.pitch = tile.line_pitch = tile.width;
    tile.rows_read = tile.staged_rows;
    tile.shared_bytes = tile.line_rows * tile.line_pitch * route.middle.size() + 64;
    return;
  }
  tile.skew = static_cast<int>(-volume.before[2] * volume.channels & (tile.pack - 1));
  tile.staged_columns = static_cast<int>(
      rounded_up(tile.skew + tile.width + (volume.taps[2] - 1) * volume.channels, tile.pack));
  tile.line_rows =
      std::max(tile.line_rows, static_cast<int>(rounded_up(tile.height + reach, tile.staged_rows)));
  tile.pitch = tile.group > 1 ? odd_pitch(tile.staged_columns, route.staged) : tile.staged_columns;
  tile.line_pitch = tile.group > 1 ? odd_pitch(tile.width, route.middle)
                                   : tile.width + 64 / static_cast<int>(route.middle.size());
  tile.rows_read = static_cast<int>(rounded_up(tile.height + reach, tile.staged_rows));
  tile.elements_read = tile.staged_columns + (tile.folded ? (tile.rows_read - 1) * tile.width : 0);
  tile.shared_bytes = tile.staged_rows * tile.pitch * route.staged.size() +
                      tile.line_rows * tile.line_pitch * route.middle.size() + 128;
}

std::optional<Tile> cpu_separable_tile(const Job& job, const Volume& volume, const Route& route,
                                       bool weighted) {
  const std::int64_t taps = volume.taps[1];
  if (taps > 1024 || (volume.taps[2] - 1) * volume.channels > 16384) return {};
  Tile tile{.staged_rows = 1};
  tile.down = static_cast<int>(std::min<std::int64_t>(taps, weighted ? 4 : 64));
  tile.height = static_cast<int>(rounded_up(std::clamp<std::int64_t>(3 * taps, 40, 512), tile.down));
  const std::int64_t room = std::min({most_cached_bytes / ((tile.height + taps - 1) * route.middle.size()),
                                      (64 << 10) / (tile.down * job.sum.size()), 4096 / job.sum.size()});
  const auto row = power_at_least(std::max<std::int64_t>(volume.row_length(), 64));
  tile.width = static_cast<int>(std::clamp<std::int64_t>(power_at_most(room), 16, row));
  tile.down_run = tile.across_run = tile.width;
  lay_out(tile, volume, route);
  return tile;
}

/// The time for each output, in accesses to shared memory, which bound these kernels before anything else
/// does.
double cost_of(const Tile& tile, const Volume& volume, const Route& route, bool weighted) {
  const auto line = [&](std::int64_t taps, int count) {
    return static_cast<double>(count + taps - 1) / count + 1 +
           (weighted ? 0.2 * static_cast<double>(taps) : 0);
  };
  const auto waste = [&](std::int64_t items) {
    return static_cast<double>(rounded_up(items, tile.group)) / items;
  };
  const double rows = static_cast<double>(tile.rows_read) / tile.height;
  double cost = rows * 0.5 * static_cast<double>(route.input.size() + 1) * tile.staged_columns / tile.width;
  if (volume.taps[2] > 1) {
    const double conflicts = tile.staged_rows < 32 ? 1.5 : 1;
    cost += rows * line(volume.taps[2], tile.across) * conflicts *
            waste(tile.staged_rows * tile.width / tile.across);
  }
  const std::int64_t segments = divided_up(tile.height, tile.down);
  cost += line(volume.taps[1], tile.down) * segments * tile.down / tile.height *
          waste(segments * tile.width / tile.down_run);
  // Too few resident lanes cannot hide the wait for memory.
  const double resident = 4.0 * most_shared_bytes / tile.shared_bytes * tile.group;
  return cost * std::max(1.0, std::sqrt(1024 / resident));
}

/// The tile of the least cost, with that cost.
std::pair<double, std::optional<Tile>> best_gpu_tile(const Job& job, const Volume& volume, const Route& route,
                                                     bool weighted) {
  std::pair<double, std::optional<Tile>> best{INFINITY, {}};
  if (volume.taps[1] > 1024 || volume.taps[2] > 1024) return best;
  const bool across = volume.taps[2] > 1, wide = route.middle.size() >= 4;
  const auto reach = static_cast<int>(volume.taps[1] - 1);
  // The more outputs a lane has, the fewer values it reads for each. Wide ones leave room for few lanes as it
  // is.
  const auto count_for = [&](std::int64_t taps) {
    return job.sum.size() == 8 || (wide && taps < 32) ? 16 : 32;
  };
  const int most_lanes = job.context.work_shape().group;
  Tile base{.pack = pack_for(volume, route.input, route.staged.size() == route.input.size() ? 16 : 8),
            .folded = across && reach == 0 && volume.extent[1] < folded_below};
  base.down_run =
      route.output.size() < 4 && volume.row_length() % 4 == 0 && reach <= 6 && !base.folded ? 4 : 1;
  base.down = reach == 0 ? 8 : reach <= 6 ? 16 : count_for(reach);
  if (base.down * base.down_run > 32) base.registers = 80;

  for (int width = 32 * static_cast<int>(volume.channels); width <= 512; width *= 2) {
    for (int slab = across && reach > 0 && reach <= 6 && width <= 256 ? 64 : 32; slab >= (across ? 4 : 32);
         slab /= 2) {
      for (int slabs = reach / slab + 1;; slabs += 1 + slabs / 8) {
        Tile tile = base;
        tile.width = width;
        tile.staged_rows = slab;
        tile.height = across ? slabs * slab - reach : (slabs - reach / slab) * 32;
        tile.across = count_for(volume.taps[2]) / (slab * width < 64 * count_for(volume.taps[2]) ? 2 : 1);
        const int items = across ? slab * width / tile.across : 256,
                  rounds = static_cast<int>(divided_up(items, most_lanes));
        tile.group = std::clamp(static_cast<int>(rounded_up(divided_up(items, rounds), 32)),
                                std::min(64, most_lanes), most_lanes);
        lay_out(tile, volume, route);
        if (tile.shared_bytes > shared_budget(job) || tile.height > 512 ||
            (reach == 0 && across && slabs > 1))
          break;
        if (const double cost = cost_of(tile, volume, route, weighted); cost < best.first)
          best = {cost, tile};
      }
    }
  }
  // Nothing is quicker than memory, where a byte costs this much.
  best.first = std::max(best.first, 2.45 * static_cast<double>(route.input.size() + route.output.size()));
  return best;
}

/// None also where the halo is so much of a tile that a pass for each direction is the quicker.
std::optional<Tile> gpu_separable_tile(const Job& job, const Volume& volume, const Route& route,
                                       bool weighted) {
  const auto [cost, tile] = best_gpu_tile(job, volume, route, weighted);
  if (volume.taps[1] == 1 || volume.taps[2] == 1) return tile;
  Volume rows = volume,
         columns{.extent = {1, volume.extent[1], volume.row_length()}, .taps = {1, volume.taps[1], 1}};
  rows.taps[1] = 1;
  const double apart =
      best_gpu_tile(job, rows, {route.input, route.staged, route.middle, route.middle}, weighted).first +
      best_gpu_tile(job, columns, {route.middle, route.middle, route.middle, route.output}, weighted).first;
  return cost <= apart ? tile : std::nullopt;
}

}  // namespace

Builtin::Fused Tile::fused(const Volume& volume, std::int64_t pieces) const {
  if (group == 1) return {1, 1, 2 * pieces};
  // A tile's halo is taken to be as large as the tile.
  return {volume.row_length() % pack == 0 ? pack : 1, down_run, 2 * pieces};
}

std::int64_t Tile::configure(Builtin& kernel, FilterArguments& arguments, const Volume& volume, DType input,
                             DType output) const {
  kernel.define("WIDTH", width).define("HEIGHT", height).define("FOLDED", folded).define("PACK", pack);
  kernel.define("STAGED_ROWS", staged_rows).define("STAGED_COLUMNS", staged_columns).define("PITCH", pitch);
  kernel.define("DOWN", down).define("DOWN_RUN", down_run);
  const int overread = group > 1 && volume.row_length() % pack != 0 ? 4 : 0;
  kernel.define("DEEP", volume.extent[0] > 1 || volume.taps[0] > 1)
      .define("Offset", volume.row_length() < 1 << 20 ? int32 : int64);
  // A multiprocessor has 65,536 registers, and room for 1,024 lanes at the least.
  kernel.define("RESIDENT", std::clamp<std::int64_t>(
                                65536 / (registers * group), 1,
                                4 * most_shared_bytes / std::max<std::int64_t>(shared_bytes, 12 << 10) + 1));
  if (group > 1) {
    kernel.define("ALIGNED", volume.row_length() % pack == 0).define("OVERREAD", overread);
    kernel.spell("Loaded", "kl_bytes" + std::to_string(pack * input.size()));
    kernel.spell("Stored", "kl_bytes" + std::to_string(down_run * output.size()));
  }
  const std::int64_t rows = folded ? volume.extent[1] : divided_up(volume.extent[1], height);
  const std::int64_t columns = divided_up(volume.row_length(), folded ? width * height : width);
  TileGrid& grid = arguments.grid;
  const std::array counts{volume.extent[0], rows, columns};
  for (int axis = 0; axis < 3; ++axis) {
    grid.tiles[axis] = static_cast<std::uint32_t>(counts[axis]);
    grid.by_tiles[axis] = std::bit_cast<Divisor>(divisor_bits(grid.tiles[axis]));
  }
  const auto interior = [](std::int64_t step, std::int64_t before, std::int64_t read, std::int64_t extent) {
    const std::int64_t first = divided_up(before, step),
                       end = extent + before < read ? 0 : (extent + before - read) / step + 1;
    return TileRange{static_cast<std::uint32_t>(first),
                     static_cast<std::uint32_t>(std::max<std::int64_t>(end - first, 0))};
  };
  grid.interior_down =
      folded ? interior(1, 0, 1, rows) : interior(height, volume.before[1], rows_read, volume.extent[1]);
  grid.interior_across =
      interior(folded ? width * height : width, rounded_up(volume.before[2] * volume.channels, pack),
               elements_read + overread, volume.row_length());
  return volume.pages * volume.extent[0] * rows * columns;
}

std::optional<Tile> separable_tile(const Job& job, const Volume& volume, const Route& route, bool weighted) {
  if (job.context.work_shape().group == 1) return cpu_separable_tile(job, volume, route, weighted);
  // The search takes a tenth of the time of filtering a large image.
  struct Known {
    Mutex mutex;
    std::map<std::pair<Context*, std::array<std::int64_t, 12>>, std::optional<Tile>> tiles;
  };
  auto& [mutex, tiles] = immortal<Known>();
  const std::pair key{&job.context,
                      std::array<std::int64_t, 12>{
                          volume.taps[1], volume.taps[2], volume.before[2], volume.channels,
                          volume.row_length() % 16, volume.extent[1] < folded_below, weighted, job.sum.size(),
                          route.input.size(), route.staged.size(), route.middle.size(), route.output.size()}};
  const Lock lock(mutex);
  if (tiles.size() > 4096) tiles.clear();
  const auto [entry, is_new] = tiles.try_emplace(key);
  if (is_new) entry->second = gpu_separable_tile(job, volume, route, weighted);
  return entry->second;
}

Tile stencil_tile(const Job& job, const Volume& volume, const Route& route) {
  const bool gpu = job.context.work_shape().group > 1;
  const auto size = static_cast<int>(route.staged.size());
  const auto rows = static_cast<int>(power_at_least(std::min<std::int64_t>(volume.extent[1], 32)));
  Tile tile;
  tile.piece_rows = static_cast<int>(divided_up(volume.taps[1], divided_up(volume.taps[1], 16)));
  if (gpu) {
    tile.width = tile.group = std::min(job.context.work_shape().group, 128);
    // Few weights leave memory the bound, and many, or a mask's two forms, take long to compile for more
    // outputs.
    const bool light = volume.taps[1] * volume.taps[2] <= 12 * route.input.size();
    const int count = job.sum.size() == 8 || job.combine != Combine::sum || light ? 16
                      : volume.taps[1] > 16                                       ? 24
                                                                                  : 32;
    tile.height = tile.down = std::min(rows, count);
    tile.pack = pack_for(volume, route.input, route.input.size() == 1 && size > 1 ? 4 : 16);
  } else {
    tile.width = tile.down_run =
        static_cast<int>(std::min<std::int64_t>(2048 / size, power_at_least(volume.row_length() + 16))) - 16;
    tile.height = rows;
    tile.down = std::min(rows, 4);
  }
  tile.staged_rows = tile.height + tile.piece_rows - 1;
  const std::int64_t room = (gpu ? shared_budget(job) - 128 : most_cached_bytes) / (tile.staged_rows * size) -
                            tile.width - 2 * tile.pack;
  const std::int64_t most_columns = std::max<std::int64_t>(room, 0) / volume.channels + 1;
  tile.piece_columns = static_cast<int>(divided_up(volume.taps[2], divided_up(volume.taps[2], most_columns)));
  tile.pitch = tile.staged_columns = static_cast<int>(
      rounded_up(tile.width + (tile.piece_columns - 1) * volume.channels + tile.pack - 1, tile.pack));
  tile.rows_read = static_cast<int>(tile.height + rounded_up(volume.taps[1], tile.piece_rows) - 1);
  tile.elements_read =
      tile.staged_columns +
      rounded_up((volume.taps[2] - 1) / tile.piece_columns * tile.piece_columns * volume.channels, tile.pack);
  tile.shared_bytes = std::int64_t{tile.staged_rows} * tile.pitch * size;
  return tile;
}

}  // namespace kernlink::image
