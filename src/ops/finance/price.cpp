#include <algorithm>

#include "array/pieces.hpp"
#include "base/convert.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "ops/axes.hpp"
#include "ops/finance/book.hpp"

namespace kernlink {
namespace finance {
namespace {

double number_in(const Operand& operand) {
  double value = 0;
  encode(operand.array() != nullptr ? operand.array()->item() : *operand.scalar(), float64, &value);
  return value;
}

using Columns = Model<std::variant<double, Array>>;

/// `price_ordinary` for terms of any type and layout, of which `take` gives the parts for that `shape`.
std::vector<Array> price_part(const Job& job, Columns market, const Shape& shape, const Array& irregular,
                              const std::function<Array(const Array&)>& take) {
  for (const auto& [name, member] : model_fields<std::variant<double, Array>>) {
    if (auto* array = std::get_if<Array>(&(market.*member)))
      *array = addressable(job.context, as_type(broadcast_to(take(*array), shape), job.type));
  }
  return price_ordinary(job, market, shape, irregular);
}

/// Nothing, unless every option is an ordinary one.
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

/// A book of plain European options is priced where its terms lie, in one kernel that also checks them.
std::optional<Prices> priced_in_place(const Book& book, const Names& contract, const Names& type,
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
  const std::vector<Array> results = price_market(
      job,
      {.sign = column(signs.size() == 1 ? Operand(signs[0])
                                        : load(signs, {job.type, job.context.device()}).reshape(type.shape)),
       .spot = column(terms.spot),
       .strike = column(terms.strike),
       .expiry = column(terms.expiry),
       .rate = column(terms.rate),
       .yield = is_absent(named[5]) ? 0.0 : column(terms.dividend),
       .volatility = column(terms.volatility),
       .scale = 1.0},
      book.shape());
  if (results.empty()) return {};
  Prices prices;
  for (std::size_t index = 0; index < results.size(); ++index)
    prices.emplace(job.outputs[index].name, results[index]);
  return prices;
}

Prices priced(const Names& contract, const Names& type, const Terms& terms,
              std::vector<detail::BadTerm>* bad) {
  Book book("finance.price", &contract, type, terms);
  if (auto prices = priced_in_place(book, contract, type, terms)) return *std::move(prices);
  book.fetch();
  return book.prices([&](std::span<Option> options) { price_all(book.job(), options); }, bad);
}

}  // namespace

void price_all(const Job& job, std::span<Option> options) {
  for (const auto& [route, alike] : grouped(options, [](const Option& option) { return option.route; })) {
    switch (route) {
      case Route::certain: price_with_certainty(job, alike); break;
      case Route::tree: price_by_tree(job, alike); break;
      case Route::monte_carlo: price_by_monte_carlo(job, alike); break;
      default: price_by_formula(job, alike);
    }
  }
}

Prices price(const Names& contract, const Names& type, const Terms& terms) {
  return priced(contract, type, terms, nullptr);
}

}  // namespace finance

finance::Prices detail::price_what_can_be(const finance::Names& contract, const finance::Names& type,
                                          const finance::Terms& terms, std::vector<BadTerm>& bad) {
  return finance::priced(contract, type, terms, &bad);
}

}  // namespace kernlink
