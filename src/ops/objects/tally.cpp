#include "ops/objects/tally.hpp"

namespace kernlink::image {

Tally::Column Tally::sum(std::string term) {
  sums_.push_back(std::move(term));
  return [this, place = sums_.size() - 1] { return sum_cells_.reshape({count_, -1})({}, place); };
}

Tally::Column Tally::sum_of_shares(std::string term) {
  shares_.push_back(std::move(term));
  return [this, place = shares_.size() - 1] {
    const auto part = [&](std::size_t low) {
      return sum_cells_.reshape({count_, -1})({}, sums_.size() + 2 * place + low).astype(real());
    };
    return part(0) * 0x1p-30 + part(1) * 0x1p-60;
  };
}

Tally::Column Tally::greatest(std::string word) {
  greatest_.push_back(std::move(word));
  return [this, place = greatest_.size() - 1] { return greatest_cells_.reshape({count_, -1})({}, place); };
}

std::string Tally::given(const Array& column) {
  given_.push_back(column.astype(real()));
  return fmt::format("given[{}]", given_.size() - 1);
}

void Tally::run() {
  const std::int64_t cells = std::ssize(sums_) + 2 * std::ssize(shares_);
  if (cells == 0 && greatest_.empty()) return;
  const Device device = scene_.context.device();
  sum_cells_ = zeros({std::max<std::int64_t>(count_ * cells, 1)}, {int64, device});
  greatest_cells_ = zeros({std::max<std::int64_t>(count_ * std::ssize(greatest_), 1)}, {uint32, device});
  const int group = scene_.group(), rows = group > 1 ? 32 : 128, columns = group > 1 ? group : 512;
  Builtin kernel(scene_.context, scene_.name(), "ops/objects/tally.kl", group);
  const auto define_list = [&](std::string_view list, std::string_view count,
                               const std::vector<std::string>& terms) {
    std::string calls;
    for (std::size_t k = 0; k < terms.size(); ++k) calls += fmt::format("X({}, {}) ", k, terms[k]);
    kernel.spell(list, calls).define(count, std::ssize(terms));
  };
  define_list("SUMS(X)", "SUM_COUNT", sums_);
  define_list("SHARES(X)", "SHARE_COUNT", shares_);
  define_list("GREATEST(X)", "GREATEST_COUNT", greatest_);
  kernel.define("Label", labels_.dtype()).define("Real", real()).define("GIVEN_COUNT", std::ssize(given_));
  kernel.define("In", values_.dtype()).define("IS_FLOAT", values_.dtype().is_floating());
  kernel.define("TILE_ROWS", rows).define("TILE_COLUMNS", columns);
  SceneArguments arguments = scene_.arguments();
  // With so many labels, a CPU's atomics would take longer than reading the image once for each core.
  const bool by_labels = group == 1 && count_ > labels_.size() / 32;
  const std::int64_t owners = std::min(scene_.context.info().compute_units, 16);
  arguments.first = divided_up(count_, owners);
  const std::int64_t tiles =
      divided_up(arguments.depth * arguments.height, rows) * divided_up(arguments.width, columns);
  kernel.define("BY_LABELS", by_labels);
  kernel.launch(by_labels ? owners : tiles,
                {{sum_cells_, Access::write},
                 {greatest_cells_, Access::write},
                 {labels_},
                 {values_},
                 {given_.empty() ? labels_ : addressable(scene_.context, stack(given_, {1}))}},
                arguments);
}

}  // namespace kernlink::image
