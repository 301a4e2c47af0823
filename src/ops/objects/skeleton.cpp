// Thinning masks to lines.
#include <bit>

#include "ops/objects/scene.hpp"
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

/// thin_plane.kl's GOES.
std::string sets_that_go() {
  std::string text;
  for (int word = 0; word < 16; ++word) {
    std::uint32_t bits = 0;
    for (int bit = 0; bit < 32; ++bit)
      bits |= (is_thinned_away(word % 8 * 32 + bit, word >= 8) ? 1U : 0U) << bit;
    text += fmt::format("8 * (step) + (k) == {} ? {}u : ", word, bits);
  }
  return '(' + text + "0u)";
}

Array thinned_planes(const Scene& scene, Array states) {
  const bool is_gpu = scene.group() > 1;
  const int rows = 64, columns = is_gpu ? 64 : 240;
  const SceneArguments arguments = scene.arguments();
  const std::int64_t tiles = states.size() / (arguments.height * arguments.width) *
                             divided_up(arguments.height, rows) * divided_up(arguments.width, columns);
  static const std::string goes = sets_that_go();
  Builtin kernel(scene.context, scene.name(), "ops/objects/thin_plane.kl", scene.group());
  kernel.define("STEPS", 8)
      .define("TILE_ROWS", rows)
      .define("TILE_COLUMNS", columns)
      .spell("GOES(step, k)", goes);
  Array next = View::fresh(uint8, states.shape(), &scene.context);
  Array changes = ones({tiles}, {uint8, scene.context.device()}),
        next_changes = View::fresh(uint8, {tiles}, &scene.context);
  for (int launches = 1;; ++launches) {
    kernel.launch(tiles,
                  {{next, launches == 1 ? Access::overwrite : Access::write},
                   {next_changes, Access::overwrite},
                   {states},
                   {changes}},
                  arguments);
    std::swap(states, next), std::swap(changes, next_changes);
    const bool looks = !is_gpu || launches % (launches < 16 ? 2 : 16) == 0;
    if (looks && !any(changes).item<bool>()) return states;
  }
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
    Array states = (scene.values != 0).astype(uint8);
    states = scene.planes.rank == 2 ? thinned_planes(scene, std::move(states))
                                    : thinned_volumes(scene, std::move(states));
    return scene.deliver_measured(states != 0);
  });
}

}  // namespace kernlink::image
