#include "shared_pricing.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <mutex>

#include "kernlink/create.hpp"
#include "progress.hpp"

namespace cli {
namespace {

/// A book's rows, which threads take a run at a time.
class Shares {
 public:
  Shares(const SheetBook& book, BookPrices& prices, std::int64_t devices)
      : book_(book), prices_(prices), devices_(devices) {
    for (const auto& [name, member] : kl::detail::named_terms()) {
      if (const kl::Array* column = (book.terms.*member).array())
        columns_.emplace_back(member, column->get<double>());
    }
  }

  /// A device starts with one row, and takes twice as many while that is quick, so a slow one never holds
  /// many.
  void work(kl::Device device, std::int64_t first) {
    for (std::int64_t count = 1, wanted = 1; count > 0 && first < rows_;) {
      const auto start = std::chrono::steady_clock::now();
      try {
        price_rows(device, first, count);
      } catch (...) {
        const std::lock_guard lock(mutex_);
        next_ = rows_;
        throw;
      }
      if (std::chrono::steady_clock::now() - start < std::chrono::milliseconds(50))
        wanted = std::min(2 * wanted, rows_);
      const std::lock_guard lock(mutex_);
      draw_progress(done_ += count, rows_);
      count = std::min(wanted, (rows_ - next_ + devices_ - 1) / devices_);
      first = std::exchange(next_, next_ + count);
    }
  }

 private:
  void price_rows(kl::Device device, std::int64_t first, std::int64_t count) {
    const auto part_of = [&](const kl::finance::Names& names) {
      if (names.shape.empty()) return names;
      return kl::finance::Names(
          std::vector(names.values.begin() + first, names.values.begin() + first + count));
    };
    kl::finance::Terms terms = shared_terms_;
    terms.device = device;
    terms.method = part_of(book_.terms.method);
    for (const auto& [member, values] : columns_)
      terms.*member = kl::load(std::span(values).subspan(first, count));
    std::vector<kl::detail::BadTerm> bad;
    const auto found =
        kl::detail::price_what_can_be(part_of(book_.contract), part_of(book_.type), terms, bad);
    for (std::size_t index = 0; index < terms.outputs.size(); ++index)
      found.at(terms.outputs[index]).get(std::span(prices_.results[index]).subspan(first, count));
    const std::lock_guard lock(mutex_);
    for (const auto& [element, term, problem] : bad) prices_.bad.push_back({first + element, term, problem});
  }

  const SheetBook& book_;
  BookPrices& prices_;
  const std::int64_t devices_, rows_ = std::ssize(prices_.results[0]);
  std::vector<std::pair<kl::Operand kl::finance::Terms::*, std::vector<double>>> columns_;
  /// Without the column of methods, which would be copied for each run.
  const kl::finance::Terms shared_terms_ = [&] {
    kl::finance::Terms terms = book_.terms;
    terms.method = "auto";
    return terms;
  }();
  std::mutex mutex_;
  std::int64_t next_ = std::min(devices_, rows_), done_ = 0;
};

}  // namespace

BookPrices price_book(const SheetBook& book, const std::vector<kl::Device>& devices) {
  BookPrices prices;
  const std::size_t rows = book.sheet.rows() - 1;
  if (devices.size() < 2 || rows < 2) {
    const ShownProgress progress;
    if (!devices.empty()) kl::set_default_device(devices[0]);
    const auto found = kl::detail::price_what_can_be(book.contract, book.type, book.terms, prices.bad);
    for (const std::string& output : book.terms.outputs)
      prices.results.push_back(found.at(output).get<double>());
    return prices;
  }
  prices.results.assign(book.terms.outputs.size(), std::vector<double>(rows));
  Shares shares(book, prices, std::ssize(devices));
  std::vector<std::future<void>> workers(devices.size());
  for (std::size_t index = 0; index < devices.size(); ++index)
    workers[index] = std::async(std::launch::async, &Shares::work, &shares, devices[index], index);
  for (const auto& worker : workers) worker.wait();
  clear_progress();
  for (auto& worker : workers) worker.get();
  return prices;
}

}  // namespace cli
