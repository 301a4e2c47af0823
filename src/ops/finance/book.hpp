#pragma once

#include "ops/finance/methods.hpp"
#include "ops/finance/rules.hpp"

namespace kernlink::finance {

/// The arguments of one call, broadcast. It reads them an element at a time on the host.
class Book {
 public:
  using Extra = std::pair<std::string, Operand>;

  /// With no `contract`, it is for a user's own payoff. `extras` broadcast with the terms.
  Book(std::string_view name, const Names* contract, const Names& type, const Terms& terms,
       std::span<const Extra> extras = {});

  const Job& job() const { return job_; }
  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return element_count(shape_); }

  /// Brings the terms to the host, which all that follows needs.
  void fetch();
  Given given(std::int64_t element) const;
  double extra(std::size_t index, std::int64_t element) const {
    return number(given_terms.size() + index, element);
  }
  /// Throws ArgumentError for a bad term, or with `bad` adds it there and gives none.
  std::optional<Option> option(const Given& given, std::int64_t element,
                               std::vector<detail::BadTerm>* bad = nullptr) const;
  /// Throws the ArgumentError that names the term and its element.
  [[noreturn]] void refuse(const detail::BadTerm& fault) const;
  /// The outputs, where `method` prices a bounded number of options at a time.
  Prices prices(const std::function<void(std::span<Option>)>& method,
                std::vector<detail::BadTerm>* bad = nullptr) const;

 private:
  /// Where `element` lies in an argument of shape `own`.
  std::int64_t place_in(const Shape& own, std::int64_t element) const;
  double number(std::size_t column, std::int64_t element) const;
  /// Fills `options` from `first` on, and gives those that are sound.
  std::span<Option> read_block(std::span<Option> options, std::int64_t first,
                               std::vector<detail::BadTerm>* bad) const;

  const Names* const contract_;
  const Names& type_;
  const Names& method_;
  /// The terms, and then the extras.
  std::vector<Extra> operands_;
  std::vector<std::vector<double>> values_;
  /// The terms that are the same throughout, and the positions of the others.
  Given common_;
  std::vector<std::size_t> varying_;
  Shape shape_;
  const Job job_;
};

}  // namespace kernlink::finance
