#include "ops/finance/market.hpp"

#include <algorithm>

#include "array/pieces.hpp"
#include "base/convert.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "ops/axes.hpp"

namespace kernlink::finance {
namespace {

double number_in(const Operand& operand) {
  double value = 0;
  encode(operand.array() != nullptr ? operand.array()->item() : *operand.scalar(), float64, &value);
  return value;
}

/// `price_ordinary` for terms of any type and layout, of which `take` gives the parts for that `shape`.
std::vector<Array> price_part(const Job& job, Columns market, const Shape& shape, const Array& irregular,
                              const std::function<Array(const Array&)>& take) {
  for (const auto& [name, member] : model_fields<std::variant<double, Array>>) {
    if (auto* array = std::get_if<Array>(&(market.*member)))
      *array = addressable(job.context, as_type(broadcast_to(take(*array), shape), job.type));
  }
  return price_ordinary(job, market, shape, irregular);
}

}  // namespace

std::optional<Columns> market_of(const Book& book, const Names& contract, const Names& type,
                                 const Terms& terms) {
  const auto all_are = [](const Names& names, std::string_view one, std::string_view other) {
    return std::ranges::all_of(
        names.values, [&](const std::string& name) { return spells(name, one) || spells(name, other); });
  };
  const auto is_absent = [&](const detail::NamedTerm& term) {
    return (terms.*term.member).scalar() != nullptr && std::isnan(number_in(terms.*term.member));
  };
  const auto named = detail::named_terms();
  if (book.size() == 0 || !all_are(contract, "european", "european") ||
      !all_are(terms.method, "auto", "closed_form") || !std::ranges::all_of(named.subspan(6), is_absent) ||
      std::ranges::any_of(named.first(5), is_absent))
    return {};
  std::vector<double> signs;
  signs.reserve(type.values.size());
  for (const std::string& name : type.values) {
    if (!sign_of(name)) return {};
    signs.push_back(*sign_of(name));
  }

  const Job& job = book.job();
  const auto column = [&](const Operand& operand) -> std::variant<double, Array> {
    if (operand.array() == nullptr || (operand.array()->size() == 1 && book.size() > 1))
      return number_in(operand);
    return *operand.array();
  };
  return Columns{
      .sign = column(signs.size() == 1 ? Operand(signs[0])
                                       : load(signs, {job.type, job.context.device()}).reshape(type.shape)),
      .spot = column(terms.spot),
      .strike = column(terms.strike),
      .expiry = column(terms.expiry),
      .rate = column(terms.rate),
      .yield = is_absent(named[5]) ? 0.0 : column(terms.dividend),
      .volatility = column(terms.volatility),
      .scale = 1.0};
}

std::vector<Array> price_market(const Job& job, const Columns& market, const Shape& shape) {
  std::vector<Array> arrays;
  for (const auto& [name, member] : model_fields<std::variant<double, Array>>) {
    if (const auto* array = std::get_if<Array>(&(market.*member))) arrays.push_back(*array);
  }
  const Array irregular = zeros({}, {int32, job.context.device()});
  const std::int64_t outputs = std::ssize(job.outputs);
  const auto in_pieces = [&] {
    Pieces pieces(job.context, job.name, arrays);
    std::vector<Array> results(outputs);
    for (Array& result : results) result = pieces.output(job.type, shape);
    const auto bytes_for = [&](const Shape& extents) {
      return pieces.bytes_for(arrays, extents) +
             (std::ssize(arrays) + outputs) * element_count(extents) * job.type.size();
    };
    const Tiling tiling = pieces.quick_tiling(shape, memory_order(View::of(results[0], job.name)), bytes_for);
    pieces.run(tiling, [&](const Box& box) {
      const auto parts = price_part(job, market, box.extents, irregular,
                                    [&](const Array& term) { return pieces.take(box.of(term)); });
      for (std::int64_t index = 0; index < outputs; ++index) pieces.put(parts[index], box.of(results[index]));
    });
    return results;
  };
  std::vector<Array> results = Pieces::choose(
      Pieces::needed(job.context, arrays, outputs * element_count(shape) * job.type.size()),
      [&] { return price_part(job, market, shape, irregular, std::identity()); }, in_pieces);
  if (irregular.item<int>() != 0) results.clear();
  return results;
}

}  // namespace kernlink::finance
