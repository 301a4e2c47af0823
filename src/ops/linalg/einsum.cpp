// Einstein sums. Each axis gets a label, each operand loses the axes that only it has, and then operands are
// multiplied two at a time.
#include <bit>
#include <bitset>
#include <cmath>
#include <map>

#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// A letter's label is its code. The axes of an ellipsis have those just below `ellipsis_end`.
using Labels = std::vector<int>;
using LabelSet = std::bitset<128>;
constexpr int ellipsis_end = 'A';

struct EinsumTerm {
  Array array;
  Labels labels;
};

LabelSet set_of(const Labels& labels) {
  LabelSet set;
  for (const int label : labels) set.set(label);
  return set;
}

Labels among_labels(Labels labels, const LabelSet& set) {
  std::erase_if(labels, [&](int label) { return !set[label]; });
  return labels;
}

Labels chained(std::initializer_list<Labels> parts) {
  Labels all;
  for (const Labels& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// The labels of one operand's subscripts, where an ellipsis stands for `count` axes.
Labels parsed_labels(std::string_view text, int count) {
  Labels labels;
  const std::size_t ellipsis = text.find("...");
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at == ellipsis) {
      for (int label = ellipsis_end - count; label < ellipsis_end; ++label) labels.push_back(label);
      at += 2;
    } else if (is_name_character(text[at]) && !is_digit(text[at]) && text[at] != '_') {
      labels.push_back(text[at]);
    } else {
      fail("einsum: the subscripts '{}' must be letters, with at most one '...'", text);
    }
  }
  return labels;
}

/// A view in which each label names one axis: the diagonal of those that it named.
EinsumTerm without_repeats(const Array& array, const Labels& labels) {
  const View& from = View::of(array, "einsum");
  View view{from.storage, from.dtype, {}, {}, from.offset};
  Labels distinct;
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    const std::size_t place = std::ranges::find(distinct, labels[axis]) - distinct.begin();
    if (place == distinct.size()) {
      distinct.push_back(labels[axis]);
      view.shape.push_back(from.shape[axis]);
      view.strides.push_back(0);
    }
    if (view.shape[place] != from.shape[axis])
      fail("einsum: the axes '{:c}' of shape {} differ", static_cast<char>(labels[axis]),
           shape_text(from.shape));
    view.strides[place] += from.strides[axis];
  }
  return {View::wrap(std::move(view)), distinct};
}

class EinsteinSum {
 public:
  EinsteinSum(std::string_view subscripts, const std::vector<Array>& operands) {
    std::string text(subscripts);
    std::erase(text, ' ');
    const std::size_t arrow = text.find("->");
    const auto parts = split(std::string_view(text).substr(0, arrow), ',');
    if (parts.size() != operands.size())
      fail("einsum: '{}' is for {} operands, but there are {}", subscripts, parts.size(), operands.size());
    std::map<int, int> uses;
    int widest_ellipsis = 0;
    for (std::size_t index = 0; index < parts.size(); ++index) {
      const Array& array = operands[index];
      const int rest = array.ndim() - static_cast<int>(parsed_labels(parts[index], 0).size());
      const Labels labels = parsed_labels(parts[index], std::max(rest, 0));
      if (std::ssize(labels) != array.ndim())
        fail("einsum: the subscripts '{}' do not fit shape {}", parts[index], shape_text(array.shape()));
      widest_ellipsis = std::max(widest_ellipsis, rest);
      for (const int label : labels) ++uses[label];
      add(without_repeats(array, labels));
    }
    if (arrow != text.npos) output_ = parsed_labels(text.substr(arrow + 2), widest_ellipsis);
    for (const auto& [label, count] : uses) {
      const bool of_ellipsis = label < ellipsis_end;
      if (arrow == text.npos && (count == 1 || of_ellipsis)) output_.push_back(label);
      if (of_ellipsis && !set_of(output_)[label])
        fail("einsum: the result of '{}' needs a '...'", subscripts);
    }
    const auto is_used = [&](int label) { return uses.contains(label); };
    if (set_of(output_).count() != output_.size() || !std::ranges::all_of(output_, is_used))
      fail("einsum: each letter of the result of '{}' must come once, and be one of an operand's",
           subscripts);
  }

  Array result() {
    for (std::size_t index = 0; index < terms_.size(); ++index)
      terms_[index] = summed_to(stretched_away(terms_[index]), needed_beside({index}));
    while (terms_.size() > most_planned) multiply_cheapest_pair();
    const EinsumTerm total = product_in_best_order();
    return arranged(total, output_);
  }

 private:
  /// Up to so many operands, every order is compared.
  static constexpr std::size_t most_planned = 9;

  void add(EinsumTerm term) {
    for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
      const std::int64_t own = term.array.shape()[axis];
      std::int64_t& extent = extents_.try_emplace(term.labels[axis], own).first->second;
      if (own != extent && own != 1 && extent != 1) {
        fail("einsum: axis {} of shape {} has {} entries, where another operand has {}", axis,
             shape_text(term.array.shape()), own, extent);
      }
      if (own != 1) extent = own;
    }
    terms_.push_back(std::move(term));
  }

  /// A term without the axes of one entry that broadcast.
  EinsumTerm stretched_away(EinsumTerm term) const {
    for (int axis = term.array.ndim(); axis-- > 0;) {
      if (term.array.shape()[axis] == extents_.at(term.labels[axis])) continue;
      term.array = squeeze(term.array, axis);
      term.labels.erase(term.labels.begin() + axis);
    }
    return term;
  }

  /// The labels of the result, and of all terms but these.
  LabelSet needed_beside(const std::vector<std::size_t>& indices) const {
    LabelSet needed = set_of(output_);
    for (std::size_t index = 0; index < terms_.size(); ++index) {
      if (std::ranges::count(indices, index) == 0) needed |= set_of(terms_[index].labels);
    }
    return needed;
  }

  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const int label : labels) shape.push_back(extents_.at(label));
    return shape;
  }

  double work_of(const LabelSet& labels) const {
    double work = 1;
    for (const auto& [label, extent] : extents_) work *= labels[label] ? static_cast<double>(extent) : 1;
    return work;
  }

  /// A view with its axes in the order of `labels`, and an axis of one entry for each that it lacks.
  static Array arranged(const EinsumTerm& term, const Labels& labels) {
    std::vector<int> order;
    std::vector<Index> picks;
    for (const int label : labels) {
      const auto found = std::ranges::find(term.labels, label);
      if (found != term.labels.end()) order.push_back(static_cast<int>(found - term.labels.begin()));
      picks.push_back(found != term.labels.end() ? Index(Slice{}) : NewAxis{});
    }
    return transpose(term.array, order).slice(picks);
  }

  static EinsumTerm summed_to(const EinsumTerm& term, const LabelSet& needed) {
    std::vector<int> axes;
    for (int axis = 0; axis < term.array.ndim(); ++axis) {
      if (!needed[term.labels[axis]]) axes.push_back(axis);
    }
    if (axes.empty()) return term;
    return {sum(term.array, {.axis = axes, .dtype = term.array.dtype()}), among_labels(term.labels, needed)};
  }

  EinsumTerm product(const EinsumTerm& left, const EinsumTerm& right, const LabelSet& needed) const {
    const LabelSet shared = set_of(left.labels) & set_of(right.labels);
    const Labels batch = among_labels(left.labels, shared & needed),
                 summed = among_labels(left.labels, shared & ~needed);
    const Labels rows = among_labels(left.labels, ~shared), columns = among_labels(right.labels, ~shared);
    // Unless both have axes of their own, each element is used once, and a sum fuses where a product would
    // copy.
    if (summed.empty() || rows.empty() || columns.empty()) {
      const Labels all = rows.empty() ? right.labels : chained({left.labels, columns});
      return summed_to({arranged(left, all) * arranged(right, all), all}, needed);
    }
    const auto as_matrices = [&](const EinsumTerm& term, const Labels& down, const Labels& across) {
      Shape shape = shape_of(batch);
      shape.insert(shape.end(), {element_count(shape_of(down)), element_count(shape_of(across))});
      return arranged(term, chained({batch, down, across})).reshape(shape);
    };
    const Labels labels = chained({batch, rows, columns});
    return {matmul(as_matrices(left, rows, summed), as_matrices(right, summed, columns))
                .reshape(shape_of(labels)),
            labels};
  }

  void multiply_cheapest_pair() {
    std::tuple<double, std::size_t, std::size_t> best{INFINITY, 0, 1};
    for (std::size_t second = 1; second < terms_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first)
        best = std::min(
            best, {work_of(set_of(terms_[first].labels) | set_of(terms_[second].labels)), first, second});
    }
    const auto [work, first, second] = best;
    terms_[first] = product(terms_[first], terms_[second], needed_beside({first, second}));
    terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(second));
  }

  /// A set of terms is a number with a bit for each. Its best plan is the cheapest split into two sets.
  EinsumTerm product_in_best_order() const {
    const std::size_t all = (std::size_t{1} << terms_.size()) - 1;
    std::vector<LabelSet> used(all + 1);
    for (std::size_t set = 1; set <= all; ++set)
      used[set] = used[set & (set - 1)] | set_of(terms_[std::countr_zero(set)].labels);
    const auto kept = [&](std::size_t set) { return used[set] & (used[all ^ set] | set_of(output_)); };
    std::vector<std::pair<double, std::size_t>> plans(all + 1, {0, 0});
    for (std::size_t set = 1; set <= all; ++set) {
      for (std::size_t part = (set - 1) & set; part > (set ^ part); part = (part - 1) & set) {
        const double work =
            plans[part].first + plans[set ^ part].first + work_of(kept(part) | kept(set ^ part));
        if (plans[set].second == 0 || work < plans[set].first) plans[set] = {work, part};
      }
    }
    const std::function<EinsumTerm(std::size_t)> product_of = [&](std::size_t set) {
      const std::size_t part = plans[set].second;
      return part == 0 ? terms_[std::countr_zero(set)]
                       : product(product_of(set ^ part), product_of(part), kept(set));
    };
    return product_of(all);
  }

  std::vector<EinsumTerm> terms_;
  Labels output_;
  std::map<int, std::int64_t> extents_;
};

}  // namespace

Array einsum(std::string_view subscripts, const std::vector<Array>& operands, const EinsumOptions& options) {
  constexpr std::size_t most_operands = 256;
  if (operands.empty() || operands.size() > most_operands)
    fail("einsum takes from 1 to {} operands, not {}", most_operands, operands.size());
  Context& context = settled_home(operands, "einsum");
  const DType common = common_type(std::vector<Operand>(operands.begin(), operands.end()));
  const DType type = supported_type(options.dtype.value_or(common), &context);
  std::vector<Array> factors;
  for (const Array& operand : operands) {
    require_numbers(operand, "einsum");
    if (options.dtype) require_casting(operand.dtype(), type, options.casting, "einsum");
    factors.push_back(as_type(operand, type));
  }
  return EinsteinSum(subscripts, factors).result();
}

}  // namespace kernlink
