// Kernlink's side of the benchmark: kernlink_bench DEVICE ELEMENTS ROW... prints one line of JSON a row.
#include <functional>
#include <iostream>
#include <kernlink/kernlink.hpp>
#include <map>

#include "arrays.hpp"
#include "images.hpp"
#include "options.hpp"

namespace {

namespace kl = kernlink;
using bench::random_at;

kl::HostArray random_host(std::int64_t count, int seed) {
  kl::HostArray data(kl::float32, {count});
  bench::fill_random(data.values<float>().data(), count, seed);
  return data;
}

kl::Array random_array(std::int64_t count, int seed) {
  return kl::load(random_host(count, seed)).copy_to_device();
}

/// Times computing a new array, from the expression to the end of the wait.
template <class Compute, class Check>
void measure_array(const std::string& row, const Compute& compute, const Check& check) {
  kl::Array result;
  const auto work = [&] {
    result = compute();
    kl::evaluate(result);
    kl::synchronize();
  };
  bench::measure(row, work, [&] { check(result.get()); });
}

template <class Term>
auto is_sum_of(std::int64_t count, Term term) {
  return [=](const kl::HostArray& got) {
    double expected = 0;
    for (std::int64_t index = 0; index < count; ++index) expected += term(index);
    bench::require_close(got.values<float>()[0], expected);
  };
}

template <class Element>
auto has_elements(Element element) {
  return [=](const kl::HostArray& got) {
    bench::require_all_close(got.values<float>().data(), got.size(), element);
  };
}

void chain(const std::string& row, std::int64_t count) {
  const kl::Array a = random_array(count, 0), b = random_array(count, 1), c = random_array(count, 2);
  measure_array(
      row, [&] { return kl::sqrt(a * a + b * b) * kl::exp(-c) + 0.5 * kl::sin(a); },
      has_elements([](std::int64_t at) {
        const double x = random_at(at, 0), y = random_at(at, 1), z = random_at(at, 2);
        return std::hypot(x, y) * std::exp(-z) + 0.5 * std::sin(x);
      }));
}

void sum(const std::string& row, std::int64_t count) {
  const kl::Array a = random_array(count, 0);
  measure_array(
      row, [&] { return kl::sum(a); }, is_sum_of(count, [](std::int64_t at) { return random_at(at, 0); }));
}

void distance(const std::string& row, std::int64_t count) {
  const kl::Array a = random_array(count, 0), b = random_array(count, 1);
  measure_array(
      row, [&] { return kl::sum(kl::pow(a - b, 2)); }, is_sum_of(count, [](std::int64_t at) {
        const double difference = random_at(at, 0) - random_at(at, 1);
        return difference * difference;
      }));
}

void argmax(const std::string& row, std::int64_t count) {
  const kl::Array a = random_array(count, 0);
  std::int64_t first = 0;
  for (std::int64_t at = 0; at < count; ++at) first = random_at(at, 0) > random_at(first, 0) ? at : first;
  measure_array(
      row, [&] { return kl::argmax(a); },
      [&](const kl::HostArray& got) { bench::require_close(1 + got.values<std::int64_t>()[0] - first, 1); });
}

void scan_or_sort(const std::string& row, std::int64_t count) {
  const kl::Array a = random_array(count, 0);
  measure_array(
      row, [&] { return row == "scan" ? kl::cumsum(a) : kl::sort(a); },
      [&](const kl::HostArray& got) {
        (row == "scan" ? bench::check_scan : bench::check_sort)(got.values<float>().data(), count);
      });
}

std::int64_t side_of(std::int64_t count) { return std::llround(std::sqrt(count)); }

void transpose(const std::string& row, std::int64_t count) {
  const std::int64_t side = side_of(count);
  const kl::Array a = random_array(count, 0).reshape({side, side});
  measure_array(
      row, [&] { return kl::transpose(a).clone(); },
      has_elements([=](std::int64_t at) { return random_at(at % side * side + at / side, 0); }));
}

void dot(const std::string& row, std::int64_t count) {
  const std::int64_t side = side_of(count);
  const kl::Array a = random_array(count, 0)
                          .astype(row == "dot-32" ? kl::float32 : kl::float64)
                          .reshape({side, side})
                          .copy_to_device();
  measure_array(
      row, [&] { return kl::dot(a, a); },
      [&](const kl::HostArray& got) {
        const std::vector<double> values = got.get<double>();
        for (std::int64_t at = 0; at < count; at += count / 101) {
          double expected = 0;
          for (std::int64_t k = 0; k < side; ++k)
            expected +=
                static_cast<double>(random_at(at / side * side + k, 0)) * random_at(k * side + at % side, 0);
          bench::require_close(values[at], expected);
        }
      });
}

void fourier(const std::string& row, std::int64_t count) {
  const std::int64_t side = side_of(count);
  const kl::Array a = (random_array(count, 0) + random_array(count, 1) * std::complex<float>(0, 1))
                          .reshape({side, side})
                          .copy_to_device();
  const bool power = row == "spectrum";
  measure_array(
      row, [&] { return power ? kl::pow(kl::abs(kl::fourier(a)), 2) : kl::fourier(a); },
      [&](const kl::HostArray& got) {
        const std::complex<double> expected = bench::one_frequency(side),
                                   value = got.get<std::complex<float>>()[side + 2];
        bench::require_close(1 + 0.01 * std::abs(value - (power ? std::norm(expected) : expected)), 1);
      });
}

/// Puts, whose terms all differ but for the rate.
void options(const std::string& row, std::int64_t count) {
  const auto term = [&](int seed, double low, double high) {
    return (random_array(count, seed).astype(kl::float64) * (high - low) + low).copy_to_device();
  };
  const bool american = row == "american";
  kl::finance::Terms terms{.spot = term(0, 80, 120),
                           .strike = term(1, 80, 120),
                           .expiry = term(2, 0.25, 2),
                           .rate = 0.05,
                           .volatility = term(3, 0.1, 0.5)};
  if (american) terms.steps = 1023;
  measure_array(
      row, [&] { return kl::finance::price(american ? "american" : "european", "put", terms).at("value"); },
      [&](const kl::HostArray& got) {
        const double* values = got.values<double>().data();
        if (american) return bench::check_americans(values, count);
        for (std::int64_t at = 0; at < count; at += count / 1001)
          bench::require_close(1 + values[at], 1 + bench::put_at(at).european());
      });
}

void asian(const std::string& row, std::int64_t count) {
  const kl::finance::Terms terms{.spot = 100,
                                 .strike = 100,
                                 .expiry = 1,
                                 .rate = 0.05,
                                 .volatility = 0.2,
                                 .fixings = 252,
                                 .paths = count,
                                 .dtype = kl::float32};
  measure_array(
      row, [&] { return kl::finance::price("asian_arithmetic", "call", terms).at("value"); },
      [](const kl::HostArray& got) {
        bench::require_close(10 + got.values<float>()[0], 10 + bench::asian_call);
      });
}

kl::Kernel add_two() {
  return kl::Kernel(R"(__global__ void add_two(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] += 2;
  })");
}

template <class Trip>
void measure_trip(const std::string& row, std::int64_t count, const Trip& trip) {
  const kl::HostArray in = random_host(count, 0);
  std::optional<kl::HostArray> out;
  const auto check = has_elements([](std::int64_t at) { return random_at(at, 0) + 2; });
  bench::measure(row, [&] { out = trip(in); }, [&] { check(out.value()); });
}

void round_trip(const std::string& row, std::int64_t count) {
  measure_trip(row, count,
               [&, kernel = add_two()](const kl::HostArray& in) { return kernel(in, count)[0].host(); });
}

void round_trip_handle(const std::string& row, std::int64_t count) {
  measure_trip(row, count, [](const kl::HostArray& in) { return (kl::load(in) + 2).get(); });
}

/// The limit is half of what is worked on: an array and its result, or eight arrays that are changed in turn.
void spill(const std::string& row, std::int64_t count) {
  const bool whole = row == "spill";
  kl::set_memory_limit(count * (whole ? 4 : 2));
  std::vector<kl::Array> arrays(whole ? 1 : 8);
  for (kl::Array& array : arrays) array = kl::load(random_host(count / std::ssize(arrays), 0));
  const auto compute = [&] {
    if (whole) return arrays[0] + 2;
    for (const kl::Array& array : arrays) array += 2;
    return arrays[0];
  };
  measure_array(row, compute, has_elements([](std::int64_t at) { return random_at(at, 0) + 2; }));
  kl::set_memory_limit({});
}

void launch(const std::string& row, std::int64_t /*count*/) {
  constexpr int launches = 10000;
  const kl::Kernel kernel = add_two();
  const kl::Array a = kl::load(std::vector<float>(100));
  const auto work = [&] {
    for (int index = 0; index < launches; ++index) kernel(a, 100);
    kl::synchronize();
  };
  bench::measure(row, work, [&] { bench::require_close(a.get<float>()[99], 2 * launches); }, launches);
}

/// The loops of small_work.py that have these names, on so many elements. A time is that of one statement.
void small_loop(const std::string& row, std::int64_t count) {
  constexpr int turns = 2000;
  const kl::Array a = kl::full({count}, 1.5), b = kl::full({count}, 0.5);
  kl::Array x;
  const auto work = [&] {
    x = a.clone();
    for (std::int64_t turn = 0; turn < turns; ++turn) {
      if (row == "small-chain") {
        x = x * 0.5 + b - a * 0.1;
      } else {
        const std::int64_t i = turn % (count - 1) + 1;
        x.slice(i).assign(x.slice(i - 1) * 0.5 + b.slice(i));
      }
    }
    kl::evaluate(x);
    kl::synchronize();
  };
  const bool is_chain = row == "small-chain";
  bench::measure(
      row, work, [&] { bench::require_close(x.get<double>()[1], is_chain ? 0.7 : 1.25); },
      is_chain ? 4 * turns : turns);
}

void user_kernel(const std::string& row, std::int64_t count) {
  const kl::Kernel kernel =
      kl::Kernel(R"(__global__ void damp(float* out, const float* a, const float* b, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 0.5f * a[i] + b[i];
  })")
          .with({.check = row == "checked"});
  const kl::Array a = random_array(count, 0), b = random_array(count, 1),
                  out = kl::allocate(kl::float32, {count});
  measure_array(
      row, [&] { return kernel(out, a, b, count)[0].array(); },
      has_elements([](std::int64_t at) { return 0.5 * random_at(at, 0) + random_at(at, 1); }));
}

template <class T>
void filter_of(const std::string& name, const bench::ImageRow& row) {
  kl::HostArray pixels(kl::dtype_of<T>, {row.side, row.side, row.channels});
  row.fill(pixels.values<T>().data());
  const kl::Array in = kl::load(std::move(pixels)).copy_to_device(),
                  weights = kl::load({row.weights, {row.taps, row.taps}});
  const int radius = row.taps / 2;
  const auto compute = [&] {
    if (row.operation == "convolve") return kl::image::convolve(in, weights);
    if (row.operation == "rotate") return kl::image::rotate(in, row.degrees, {.padding = 0});
    return row.operation == "box" ? kl::image::box_filter(in, radius) : kl::image::erode(in, radius);
  };
  measure_array(name, compute, [&](const kl::HostArray& got) { row.check(got.values<T>().data()); });
}

void filter(const std::string& name, std::int64_t pixels) {
  const bench::ImageRow row(name, pixels);
  row.channels == 1 ? filter_of<float>(name, row) : filter_of<std::uint8_t>(name, row);
}

/// Thin fog, so that no ray ends early.
void render(const std::string& row, std::int64_t count) {
  const std::int64_t side = std::llround(std::cbrt(count));
  const kl::Array voxels =
      kl::random::default_rng(0).integers(0, 256, {.size = kl::Shape{side, side, side}, .dtype = kl::uint8});
  const kl::Texture volume(voxels, {.filter = "linear", .read = "normalized"});
  const kl::RenderOptions view{.shape = {2 * side, 2 * side},
                               .window = {{0, 255}},
                               .transfer = kl::load({std::vector<float>{1, 1, 1, 0, 1, 1, 1, 1}, {2, 4}}),
                               .density = 2};
  const bool in_hardware = volume.device().info().gpu;
  measure_array(
      row, [&] { return in_hardware ? kl::render_volume(volume, view) : kl::render_volume(voxels, view); },
      [&](const kl::HostArray& got) {
        // The middle ray crosses so many sides, at a mean opacity of a half.
        const double degree = std::acos(-1) / 180,
                     depth = 1 / (std::cos(view.azimuth * degree) * std::cos(view.elevation * degree));
        const double middle = got.values<std::uint8_t>()[(2 * side * side + side) * 3],
                     expected = -255 * std::expm1(-depth);
        if (std::abs(middle - expected) > 8) bench::require_close(middle, expected);
      });
}

/// The runner times this one from outside, up to its line.
void start(const std::string& /*row*/, std::int64_t /*count*/) {
  std::cout << (kl::load({1.0F, 2.0F, 3.0F}) + 2).get<float>()[2] << std::endl;
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, std::function<void(const std::string&, std::int64_t)>> rows{
      {"chain", chain},
      {"sum", sum},
      {"distance", distance},
      {"argmax", argmax},
      {"scan", scan_or_sort},
      {"sort", scan_or_sort},
      {"transpose", transpose},
      {"dot-32", dot},
      {"dot-64", dot},
      {"fourier", fourier},
      {"spectrum", fourier},
      {"black-scholes", options},
      {"american", options},
      {"asian", asian},
      {"render", render},
      {"round-trip", round_trip},
      {"round-trip-handle", round_trip_handle},
      {"spill", spill},
      {"spill-arrays", spill},
      {"launch", launch},
      {"small-chain", small_loop},
      {"small-elements", small_loop},
      {"kernel", user_kernel},
      {"checked", user_kernel},
      {"start", start}};
  if (count < 4) {
    std::cerr << "usage: kernlink_bench DEVICE ELEMENTS ROW...\nscripts/bench runs this beside its peers.\n";
    return 2;
  }
  try {
    kl::set_default_device(arguments[1]);
    for (const std::string row : std::span(arguments, count).subspan(3)) {
      (rows.contains(row) ? rows.at(row) : filter)(row, std::stoll(arguments[2]));
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
