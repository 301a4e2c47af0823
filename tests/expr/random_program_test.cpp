// Random programs of expressions, views, writes, kernels and spills, against a model that runs each statement
// at once on the host.
#include <rapidcheck.h>

#include <memory>
#include <numeric>
#include <random>

#include "base/settings.hpp"
#include "support/devices.hpp"

namespace {

using kl::Slice;
using Word = std::uint32_t;

constexpr std::int64_t side = 48;

/// A square array beside its model: a shared buffer, and where each element lies in it.
struct Variable {
  kl::Array array;
  std::shared_ptr<std::vector<Word>> buffer;
  std::vector<std::size_t> places;

  Variable(kl::Array made, std::vector<Word> values)
      : array(std::move(made)),
        buffer(std::make_shared<std::vector<Word>>(std::move(values))),
        places(side * side) {
    std::iota(places.begin(), places.end(), 0);
  }

  Word& at(std::size_t index) const { return (*buffer)[places[index]]; }
};

template <class Element>
std::vector<Word> tabulate(const Element& element) {
  std::vector<Word> values(side * side);
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = element(index);
  return values;
}

class Machine {
 public:
  explicit Machine(kl::Kernel mix) : mix_(std::move(mix)) {
    for (Word seed = 0; seed < 4; ++seed) variables_.push_back(loaded(seed));
  }

  /// Each statement is one random word, so that a failing program shrinks well.
  void run(Word statement) {
    std::minstd_rand bits(statement + 1);
    bits.discard(2);
    Variable& target = variables_[bits() % variables_.size()];
    const Variable a = variables_[bits() % variables_.size()], b = variables_[bits() % variables_.size()];
    const Word number = bits() % 1000;
    const std::int64_t row = number % side;
    const auto write = [&](const std::vector<Word>& values) {
      for (std::size_t index = 0; index < values.size(); ++index) target.at(index) = values[index];
    };
    const auto view = [&](const kl::Array& array, const auto& from) {
      target = a;
      target.array = array;
      for (std::size_t index = 0; index < a.places.size(); ++index)
        target.places[index] = a.places[from(index)];
    };
    switch (bits() % 16) {
      case 0: target = loaded(number); break;
      case 1:
      case 2: target = {a.array + b.array, tabulate([&](auto i) { return a.at(i) + b.at(i); })}; break;
      case 3: target = {a.array * number, tabulate([&](auto i) { return a.at(i) * number; })}; break;
      case 4:
        target = {a.array - b.array.slice(row),
                  tabulate([&](auto i) { return a.at(i) - b.at(row * side + i % side); })};
        break;
      case 5: view(kl::transpose(a.array), [](auto i) { return i % side * side + i / side; }); break;
      case 6: view(kl::flip(a.array), [](auto i) { return side * side - 1 - i; }); break;
      case 7: target = a; break;
      case 8: target = {a.array.clone(), tabulate([&](auto i) { return a.at(i); })}; break;
      case 9:
        target.array.assign(a.array);
        write(tabulate([&](auto i) { return a.at(i); }));
        break;
      case 10:
        target.array += a.array;
        write(tabulate([&](auto i) { return target.at(i) + a.at(i); }));
        break;
      case 11:
        target.array.slice(Slice{row}).assign(number);
        write(tabulate([&](auto i) { return std::cmp_less(i, row * side) ? target.at(i) : number; }));
        break;
      case 12:
        mix_(target.array, number);
        write(tabulate([&](auto i) { return target.at(i) * 3 + number + static_cast<Word>(i); }));
        break;
      case 13:
        RC_ASSERT(kl::max(a.array).item<Word>() ==
                  std::ranges::max(tabulate([&](auto i) { return a.at(i); })));
        break;
      case 14: unload(a); break;
      default: check(a);
    }
  }

  void check_all() const { std::ranges::for_each(variables_, check); }

 private:
  static Variable loaded(Word seed) {
    std::mt19937 generator(seed);
    const std::vector<Word> values = tabulate([&](auto) { return static_cast<Word>(generator()); });
    return {kl::load({values, {side, side}}), values};
  }

  static void check(const Variable& variable) {
    const bool agrees = variable.array.get<Word>() == tabulate([&](auto i) { return variable.at(i); });
    RC_ASSERT(agrees);
  }

  void unload(const Variable& gone) {
    gone.array.unload();
    for (Variable& variable : variables_) {
      if (variable.buffer == gone.buffer) variable = loaded(9);
    }
  }

  kl::Kernel mix_;
  std::vector<Variable> variables_;
};

class RandomPrograms : public support::DeviceTest {
 protected:
  void check() const {
    const kl::Kernel mix = kernel(
        "KERNEL void blend(GLOBAL unsigned* a, unsigned n) { a[INDEX(x)] = a[INDEX(x)] * 3 + n + INDEX(x); }",
        {.block = side});
    const auto property = [&] {
      Machine machine(mix);
      const auto word = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<Word>());
      for (const Word statement : *rc::gen::container<std::vector<Word>>(50, word)) machine.run(statement);
      machine.check_all();
    };
    rc::detail::TestParams parameters;
    parameters.seed = 2026;
    parameters.maxSuccess = kl::settings::variable("KERNLINK_TEST_FULL") ? 60 : 6;
    const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
  }
};
ON_EACH_DEVICE(RandomPrograms);

TEST_P(RandomPrograms, AgreeWithTheModel) { check(); }

TEST_P(RandomPrograms, AgreeWithRoomForThreeArrays) {
  constexpr std::int64_t limit = 3 * side * side * sizeof(Word);
  kl::set_memory_limit(limit);
  check();
  EXPECT_GT(memory().spills, 0);
  EXPECT_LE(memory().peak_bytes, limit);
}

}  // namespace
