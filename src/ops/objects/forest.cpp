#include "ops/objects/forest.hpp"

namespace kernlink::image {

Array flattened(const Scene& scene, const Array& parents) {
  const std::int64_t span = scene.group() > 1 ? scene.group() : 16384;
  Builtin kernel(scene.context, scene.name(), "ops/objects/roots.kl", scene.group());
  kernel.define("SPAN", span);
  for (bool is_done = parents.size() == 0; !is_done;) {
    const Array unfinished = zeros({1}, {uint32, scene.context.device()});
    kernel.launch(divided_up(parents.size(), span), {{parents, Access::write}, {unfinished, Access::write}},
                  SceneArguments{parents.size()});
    is_done = unfinished.item<std::uint32_t>() == 0;
  }
  return parents;
}

}  // namespace kernlink::image
