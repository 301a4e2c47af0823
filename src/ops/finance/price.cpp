#include "ops/finance/market.hpp"

namespace kernlink {
namespace finance {
namespace {

std::optional<Prices> priced_in_place(const Book& book, const Names& contract, const Names& type,
                                      const Terms& terms) {
  const Job& job = book.job();
  const std::optional<Columns> market = market_of(book, contract, type, terms);
  if (!market) return {};
  const std::vector<Array> results = price_market(job, *market, book.shape());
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
