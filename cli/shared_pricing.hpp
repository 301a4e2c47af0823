#pragma once

#include "book_reader.hpp"
#include "kernlink/detail/book.hpp"

namespace cli {

struct BookPrices {
  /// For each of the book's outputs, a number for each row.
  std::vector<std::vector<double>> results;
  std::vector<kl::detail::BadTerm> bad;
};

/// Prices it on the default device, or on `devices`, each of which takes more rows whenever it is free.
BookPrices price_book(const SheetBook& book, const std::vector<kl::Device>& devices);

}  // namespace cli
