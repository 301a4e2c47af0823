// Thinning masks to lines.
#include <bit>
#include <map>

#include "ops/objects/objects.hpp"
#include "ops/reduce/scan.hpp"

namespace kernlink::image {
namespace {

/// The bit of each neighbour, by its point of the compass.
namespace compass {
constexpr int nw = 1, n = 2, ne = 4, e = 8, se = 16, s = 32, sw = 64, w = 128;
}

/// Whether a pixel that has these neighbours goes, in the first or the second of two steps.
bool is_thinned_away(int around, bool is_second) {
  using namespace compass;
  // Where scikit-image's results show that it departs from the published rule. It takes the inner corners of
  // staircases too, and spares some pixels so that no object vanishes.
  static const std::array<std::vector<int>, 2> also_go{
      {{n | e, nw | n | e, e | s, n | w, n | ne | w, s | w, nw | s | w, n | sw | w, n | ne | sw | w},
       {n | e | se, e | s, e | s | sw, ne | e | s | sw, n | w, s | w, se | s | w}}};
  static const std::array<std::vector<int>, 2> stay{
      {{e | se, se | s, e | se | s, s | sw, nw | w, sw | w, s | sw | w},
       {nw | n, n | ne, ne | e, n | ne | e, se | s, nw | w, nw | n | w}}};
  if (std::ranges::count(also_go.at(is_second ? 1 : 0), around) > 0) return true;
  if (std::ranges::count(stay.at(is_second ? 1 : 0), around) > 0) return false;
  const auto ring = static_cast<std::uint8_t>(around);
  const int count = std::popcount(ring), arcs = std::popcount<std::uint8_t>(ring & ~std::rotl(ring, 1));
  const auto has = [&](int all) { return (around & all) == all; };
  const bool is_inner = is_second ? has(n | e | w) || has(n | s | w) : has(n | e | s) || has(e | s | w);
  return count >= 2 && count <= 6 && arcs == 1 && !is_inner;
}

/// One of thin_plane.kl's rules, as a decision diagram: each node picks between two others by one neighbour.
std::string rule_code(bool is_second) {
  static constexpr std::array neighbours{"nw", "n", "ne", "e", "se", "s", "sw", "w"};
  std::vector<std::string> nodes(256);
  for (int around = 0; around < 256; ++around)
    nodes[around] = is_thinned_away(around, is_second) ? "~0u" : "0u";
  std::string code;
  std::map<std::string, std::string> names;
  for (const char* neighbour : neighbours) {
    for (std::size_t node = 0; node < nodes.size() / 2; ++node) {
      const std::string without = nodes[2 * node], with = nodes[2 * node + 1];
      nodes[node] = with;
      if (with == without) continue;
      const std::string choice = fmt::format("({0} & {1}) | (~{0} & {2})", neighbour, with, without);
      const auto [entry, is_new] = names.try_emplace(choice, fmt::format("node{}", names.size()));
      if (is_new) code += fmt::format("const Word {} = {}; ", entry->second, choice);
      nodes[node] = entry->second;
    }
    nodes.resize(nodes.size() / 2);
  }
  return fmt::format("{}goes = {};", code, nodes[0]);
}

Array thinned_planes(const Scene& scene, const Array& mask) {
  constexpr int still_changing = 2;
  const bool is_gpu = scene.group() > 1;
  const int tile_rows = 192, tile_words = is_gpu ? 4 : 8;
  // Each step waits for the last, so a GPU's lanes take few words each.
  const int group = is_gpu ? std::min<int>(3 * scene.group(), scene.context.info().max_block_threads) : 1;
  const Device device = scene.context.device();
  SceneArguments arguments = scene.arguments();
  const std::int64_t width = arguments.width;
  arguments.width = divided_up(width, 32);
  const Array rows = mask.reshape({-1, width});
  Array words = packed_bits(scene, pad(rows, {{0, 0}, {0, 32 * arguments.width - width}}));

  const std::int64_t tiles = rows.shape()[0] / arguments.height * divided_up(arguments.height, tile_rows) *
                             divided_up(arguments.width, tile_words);
  static const std::array rules{rule_code(false), rule_code(true)};
  Builtin kernel(scene.context, scene.name(), "ops/objects/thin_plane.kl", group);
  kernel.define("TILE_ROWS", tile_rows).define("TILE_WORDS", tile_words);
  kernel.spell("FIRST_RULE", rules[0]).spell("SECOND_RULE", rules[1]);
  Array next = View::fresh(uint32, words.shape(), &scene.context);
  Array changes = full({tiles}, still_changing, {uint8, device}),
        next_changes = View::fresh(uint8, {tiles}, &scene.context);
  for (int launches = 1;; ++launches) {
    kernel.launch(tiles,
                  {{next, launches == 1 ? Access::overwrite : Access::write},
                   {next_changes, Access::overwrite},
                   {words},
                   {changes}},
                  arguments);
    std::swap(words, next), std::swap(changes, next_changes);
    const bool looks = !is_gpu || launches % (launches < 8 ? 2 : 8) == 0;
    if (looks && !any(changes == still_changing).item<bool>()) break;
  }
  const Array bits = ones({}, {uint32, device}) << arange(32, {uint32, device});
  evaluate(bits);
  Array padded = (expand_dims(words, {1}) & bits) != 0;
  evaluate(padded);
  if (width % 32 != 0) padded = copied(padded.reshape({rows.shape()[0], -1})({}, Slice{0, width}));
  return padded.reshape(mask.shape());
}

Array thinned_volumes(const Scene& scene, Array states) {
  const auto kernel_for = [&](bool decides) {
    return scene.pixel_kernel("ops/objects/thin_volume.kl").define("DECIDES", decides);
  };
  const Builtin mark = kernel_for(false), decide = kernel_for(true);
  // The bits of a neighbourhood that lie up, down, right, left, behind and in front.
  const std::vector<int> sides =
      scene.arguments().depth > 1 ? std::vector{10, 16, 14, 12, 22, 4} : std::vector{10, 16, 14, 12};
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const int side : sides) {
      SceneArguments arguments = scene.arguments();
      arguments.first = side;
      const Array marked = View::fresh(uint8, states.shape(), &scene.context);
      mark.launch(scene.pixel_groups(), {{marked, Access::overwrite}, {states}}, arguments);
      states = marked;
      const Array candidates = positions_of(states > 1, scene.name());
      arguments.last = candidates.size();
      // The first candidate always goes.
      has_changed = has_changed || candidates.size() > 0;
      for (bool is_done = candidates.size() == 0; !is_done;) {
        const Array unfinished = zeros({1}, {uint32, scene.context.device()});
        decide.launch(scene.group() > 1 ? divided_up(candidates.size(), scene.group()) : 1,
                      {{states, Access::write}, {unfinished, Access::write}, {candidates}}, arguments);
        is_done = unfinished.item<std::uint32_t>() == 0;
      }
    }
  }
  return states;
}

}  // namespace

Array skeletonize(const Array& mask, const SkeletonOptions& options) {
  const Scene scene(mask, "image.skeletonize", options.axes, {});
  if (scene.planes.rank < 2) fail("image.skeletonize takes a plane or a volume, not a line");
  if (mask.size() == 0) return scene.deliver_measured(scene.values.astype(bool_));
  return scene.needing(3, [&] {
    const Array inside = scene.values != 0;
    return scene.deliver_measured(scene.planes.rank == 2 ? thinned_planes(scene, inside)
                                                         : thinned_volumes(scene, inside.astype(uint8)) != 0);
  });
}

}  // namespace kernlink::image
