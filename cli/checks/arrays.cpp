#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "checks.hpp"

namespace cli::checks {
namespace {

void transfers() {
  const auto x = drawn<float>(8 * many, -1, 1);
  const kl::Array a = kl::load(x);
  a.copy_to_device();
  expect("a copy", a.clone(), {x.begin(), x.end()});

  const kl::Queue queue;
  const kl::StreamScope scope(queue);
  kl::Download download = kl::get_async(a({{}, {}, -3}).clone());
  const auto last = std::ssize(x) - 1;
  expect("a download on a second queue", kl::load(download.get()),
         tabulated(last / 3 + 1, [&](auto at) { return x[last - 3 * at]; }));
}

void arithmetic() {
  const auto x = drawn<float>(many, -9, 9), y = drawn<float>(many, 1, 2, 2);
  const kl::Array a = kl::load(x), b = kl::load(y);
  expect("a fused expression", kl::where(a > 0, a / b, a * b - b),
         tabulated(many, [&](auto at) { return x[at] > 0 ? x[at] / y[at] : x[at] * y[at] - y[at]; }), 3e-7);

  const auto whole = drawn<std::int32_t>(many, -1e9, 1e9);
  expect("64-bit division", kl::floor_divide(kl::load(whole).astype(kl::int64) * 1000, 7),
         tabulated(many, [&](auto at) { return std::floor(whole[at] * 1000.0 / 7); }));
  expect("bytes that wrap", kl::load(whole).astype(kl::uint8) * 3,
         tabulated(many, [&](auto at) { return static_cast<unsigned>(whole[at]) * 3 % 256; }));
  const auto eighths = drawn<std::int32_t>(many, -2000, 2000);
  expect("float16", (kl::load(eighths).astype(kl::float32) / 8).astype(kl::float16).clone(),
         tabulated(many, [&](auto at) { return eighths[at] / 8.0; }));
}

template <class Real>
void functions_of(std::int64_t count, double tolerance) {
  const auto x = drawn<Real>(count, 0.1, 30);
  const kl::Array a = kl::load(x);
  const auto value_at = [&](auto at) {
    const double v = x[at];
    return std::sin(v) + std::exp(-v) + std::log(v) + std::pow(v, 0.25) + std::tanh(v) + std::erf(v);
  };
  expect("sin + exp + log + pow + tanh + erf",
         kl::sin(a) + kl::exp(-a) + kl::log(a) + kl::pow(a, 0.25) + kl::tanh(a) + kl::erf(a),
         tabulated(count, value_at), tolerance);
}

void functions() { functions_of<float>(many, 1e-6); }
void small_arrays() { functions_of<float>(100, 1e-6); }

void doubles() {
  if (!kl::default_device().info().float64) throw Unsupported("the device has no float64");
  functions_of<double>(many, 1e-14);
}

void reductions() {
  constexpr std::int64_t rows = 8009, columns = 1013;
  const auto x = drawn<float>(rows * columns, 0, 1);
  const kl::Array a = kl::load({x, {rows, columns}});
  expect("sum", kl::sum(a), {std::accumulate(x.begin(), x.end(), 0.0)}, 1e-6);
  expect("argmax", kl::argmax(a), {static_cast<double>(std::ranges::max_element(x) - x.begin())});
  std::vector<double> sums(columns), least(rows, 1);
  for (std::int64_t at = 0; at < rows * columns; ++at) {
    sums[at % columns] += x[at];
    least[at / columns] = std::min<double>(least[at / columns], x[at]);
  }
  expect("the sums of columns", kl::sum(a, {.axis = 0}), sums, 1e-5);
  expect("the minima of rows", kl::min(a, {.axis = 1}), least);
}

void scans() {
  const auto x = drawn<std::int32_t>(8 * many, -100, 100);
  std::vector<double> sums(x.size());
  std::partial_sum(x.begin(), x.end(), sums.begin());
  expect("cumsum", kl::cumsum(kl::load(x)), sums);
}

void sorting() {
  const auto x = drawn<float>(many, -1, 1);
  std::vector<std::int64_t> order(many);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](auto at) { return x[at]; });
  const kl::Array a = kl::load(x);
  expect("argsort", kl::argsort(a), {order.begin(), order.end()});
  expect("median", kl::median(a), {x[order[many / 2]]});

  constexpr std::int64_t rows = 9001, length = 37;
  std::vector<double> sorted(x.begin(), x.begin() + rows * length);
  for (auto row = sorted.begin(); row != sorted.end(); row += length) std::sort(row, row + length);
  expect("a sort of short rows", kl::sort(a({0, rows * length}).reshape({rows, length})), sorted);
}

void indexing() {
  const auto x = drawn<float>(many, -1, 1);
  const auto places = drawn<std::int32_t>(many, 0, many, 2);
  const kl::Array a = kl::load(x);
  expect("a gather", a(kl::load(places)), tabulated(many, [&](auto at) { return x[places[at]]; }));
  std::vector<double> positive;
  std::ranges::copy_if(x, std::back_inserter(positive), [](float value) { return value > 0; });
  expect("a selection by a mask", a(a > 0), positive);

  constexpr std::int64_t rows = 701, columns = 1013;
  expect("a transpose", kl::transpose(a({0, rows * columns}).reshape({rows, columns})).clone(),
         tabulated(rows * columns, [&](auto at) { return x[at % rows * columns + at / rows]; }));
}

void counting() {
  const auto x = drawn<std::uint8_t>(16 * many, 0, 256);
  std::vector<double> counts(256);
  for (const std::uint8_t value : x) ++counts[value];
  const kl::Array a = kl::load(x);
  expect("bincount", kl::bincount(a), counts);
  expect("histogram", kl::histogram(a.astype(kl::float32), {.bins = 256, .range = {{0, 256}}}).counts,
         counts);

  const auto places = drawn<std::int32_t>(many, 0, 5000);
  const auto weights = drawn<float>(many, 0, 1, 2);
  std::vector<double> sums(5000);
  for (std::int64_t at = 0; at < many; ++at) sums[places[at]] += weights[at];
  const kl::Array table = kl::zeros({5000}, {.dtype = kl::float32});
  kl::ufunc::at("add", table, {kl::load(places)}, kl::load(weights));
  expect("add.at", table, sums, 1e-5);
}

/// The first word of Philox4x32-10, with `position` as its counter and `seed` as its key.
std::uint32_t philox(std::uint32_t position, std::uint32_t seed) {
  std::array<std::uint32_t, 4> words{position, 0, 0, 0};
  std::array<std::uint32_t, 2> key{seed, 0};
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t left = words[0] * 0xD2511F53ULL, right = words[2] * 0xCD9E8D57ULL;
    words = {static_cast<std::uint32_t>(right >> 32) ^ words[1] ^ key[0], static_cast<std::uint32_t>(right),
             static_cast<std::uint32_t>(left >> 32) ^ words[3] ^ key[1], static_cast<std::uint32_t>(left)};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return words[0];
}

void random_numbers() {
  const kl::random::Generator generator(7);
  const kl::random::Options floats{.size = kl::Shape{many}, .dtype = kl::float32};
  expect("random", generator.random(floats),
         tabulated(many, [](auto at) { return std::ldexp(philox(at, 7) >> 8, -24); }));
  // The tolerance is seven standard errors.
  expect("the variance of normal numbers", kl::var(generator.standard_normal(floats)), {1}, 0.01);
}

void streaming() {
  const auto x = drawn<std::int32_t>(16 * many, -100, 100);
  kl::set_memory_limit(16 << 20);
  expect("the sum of more than fits", kl::sum(kl::load(x) * 2),
         {2 * std::accumulate(x.begin(), x.end(), 0.0)});
}

}  // namespace

std::vector<Check> of_arrays() {
  return {{"transfers", transfers},   {"arithmetic", arithmetic},
          {"functions", functions},   {"small-arrays", small_arrays},
          {"float64", doubles},       {"reductions", reductions},
          {"scans", scans},           {"sorting", sorting},
          {"indexing", indexing},     {"counting", counting},
          {"random", random_numbers}, {"streaming", streaming}};
}

}  // namespace cli::checks
