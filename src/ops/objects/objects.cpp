#include "ops/objects/objects.hpp"

#include "ops/arrange/selection.hpp"
#include "ops/objects/forest.hpp"

namespace kernlink::image {

Array packed_bits(const Scene& scene, const Array& mask) {
  const std::int64_t span = scene.group() > 1 ? scene.group() : 512;
  Array words = View::fresh(uint32, {divided_up(mask.size(), 32)}, &scene.context);
  Builtin(scene.context, scene.name(), "ops/objects/pack.kl", scene.group())
      .input(mask, bool_, vector_for(scene.context, mask, bool_, 8))
      .define("WORDS", span)
      .launch(divided_up(words.size(), span), {{words, Access::overwrite}}, SceneArguments{mask.size()});
  return words;
}

Builtin Objects::kernel(std::string_view file) const { return scene_.kernel(file).define("SPAN", span()); }

Objects::Objects(const Scene& scene, const Array& mask, bool by_value) : scene_(scene) {
  const Array values = by_value ? addressable(scene.context, mask) : mask;
  inside_ = packed_bits(scene, values);
  const Array changes = by_value ? packed_bits(scene, flat(values) != roll(flat(values), {1})) : inside_;
  starts_ = View::fresh(uint32, inside_.shape(), &scene.context);
  kernel("ops/objects/starts.kl")
      .define("HAS_CHANGES", by_value)
      .launch(groups(), {{starts_, Access::overwrite}, {inside_}, {changes}}, scene.arguments());
  if (mask.size() > INT32_MAX &&
      sum(bitwise_count(starts_), {.dtype = int64}).item<std::int64_t>() > INT32_MAX)
    fail("{}: the objects' stretches along rows are past the limit of {}", scene.name(), INT32_MAX);
  through_ = cumsum(bitwise_count(starts_), {.dtype = uint32});
  const Array parents = node_numbers(scene, through_.slice(-1).item<std::int64_t>());
  if (parents.size() > 0) {
    kernel("ops/objects/link.kl")
        .define("BY_VALUE", by_value)
        .define("Value", by_value ? values.dtype() : uint32)
        .launch(groups(),
                {{parents, Access::write}, {inside_}, {starts_}, {through_}, {by_value ? values : inside_}},
                scene.arguments());
  }
  roots_ = flattened(scene, parents);
}

Array Objects::labels() const {
  if (roots_.size() == 0) return painted(roots_.astype(int32));
  const Array numbers = cumsum(roots_ == node_numbers(scene_, roots_.size()), {.dtype = int32});
  return painted(picked(numbers, roots_, scene_.name()));
}

Array Objects::have(const Array& packed_marks, std::int64_t least) const {
  if (roots_.size() == 0) return roots_.astype(bool_);
  const Array totals = zeros(roots_.shape(), {int64, scene_.context.device()});
  SceneArguments arguments = scene_.arguments();
  arguments.last = least;
  kernel("ops/objects/marked.kl")
      .launch(groups(), {{totals, Access::write}, {packed_marks}, {inside_}, {starts_}, {through_}, {roots_}},
              arguments);
  return picked(totals, roots_, scene_.name()) >= least;
}

Array Objects::painted(const Array& values, int outside) const {
  const DType type = values.dtype();
  if (roots_.size() == 0) return full(scene_.values.shape(), outside, {type, scene_.context.device()});
  Array out = View::fresh(type, scene_.values.shape(), &scene_.context);
  SceneArguments arguments = scene_.arguments();
  arguments.first = outside;
  kernel("ops/objects/paint.kl")
      .define("Out", type)
      .define("PACK", scene_.group() > 1 ? 16 / type.size() : 32)
      .launch(groups(), {{out, Access::overwrite}, {values}, {inside_}, {starts_}, {through_}}, arguments);
  return out;
}

}  // namespace kernlink::image
