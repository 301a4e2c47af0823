#include "ops/table.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernlink::detail {

std::vector<std::size_t> Operation::match(std::size_t count, std::span<const std::string> keywords) const {
  const std::size_t positional = count - keywords.size();
  const auto most = static_cast<std::size_t>(std::ranges::count(formals, false, &Formal::keyword_only));
  const auto names = [&] {
    std::vector<std::string> all;
    std::ranges::transform(formals, std::back_inserter(all),
                           [](const Formal& each) { return std::string(each.name); });
    return join(all, ", ");
  };
  if (positional > most) {
    fail("{} takes at most {} arguments by position, not {}; its parameters are {}", name, most, positional,
         names());
  }
  std::vector<std::size_t> positions;
  positions.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    std::size_t position = index;
    if (index >= positional) {
      const std::string& keyword = keywords[index - positional];
      position = std::ranges::find(formals, keyword, &Formal::name) - formals.begin();
      if (position == formals.size())
        fail("{} has no parameter `{}`; its parameters are {}", name, keyword, names());
    }
    if (std::ranges::count(positions, position) > 0)
      fail("{}: `{}` is given twice", name, formals[position].name);
    positions.push_back(position);
  }
  return positions;
}

Value Operation::operator()(std::span<const std::optional<Value>> values) const {
  const Arguments arguments(*this, values);
  for (const Formal& formal : formals) {
    if (formal.otherwise.empty() && !arguments.has(formal.name)) fail("{} needs `{}`", name, formal.name);
  }
  return run(arguments);
}

std::span<const Operation> operations() {
  static const auto* const all = [] {
    auto* rows = new std::vector<Operation>;
    for (const auto area :
         {array_operations, view_operations, arrange_operations, reduce_operations, texture_operations,
          linalg_operations, random_operations, fourier_operations, image_operations})
      std::ranges::move(area(), std::back_inserter(*rows));
    return rows;
  }();
  return *all;
}

}  // namespace kernlink::detail
