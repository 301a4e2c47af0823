#include "ops/finance/sampler.hpp"

#include <algorithm>

#include "kernlink/detail/book.hpp"

namespace kernlink::finance {
namespace {

thread_local const detail::PathShare* path_share = nullptr;

/// Simulates the tasks in batches that fit the device. Where processes share the paths, each takes some of a
/// batch's chunks, and all get every chunk's numbers.
void run_in_batches(const Sampler& sampler, std::int64_t count, std::int64_t width, bool each_pair,
                    const Sampler::Writer& write, const Sampler::Reader<std::span<const double>>& read) {
  const Job& job = sampler.job;
  const std::int64_t per_chunk = each_pair ? 2 * sampler.span() : std::int64_t{SUMS_PER_CHUNK};
  const std::int64_t per_task = per_chunk * sampler.chunks();
  const std::int64_t bytes = 8 * (width + per_task);
  const std::int64_t batch = job.at_a_time(bytes, divided_up(1 << 24, bytes));

  for (std::int64_t done = 0; done < count; done += batch) {
    const std::int64_t size = std::min(batch, count - done);
    std::vector<double> tasks(size * width);
    parallel_spans(size, divided_up(8192, width), [&](std::int64_t begin, std::int64_t end) {
      for (; begin < end; ++begin) write(done + begin, std::span(tasks).subspan(begin * width, width));
    });

    const std::int64_t groups = size * sampler.chunks();
    std::int64_t first = 0, end = groups;
    if (path_share != nullptr) {
      first = groups * path_share->part / path_share->parts;
      end = groups * (path_share->part + 1) / path_share->parts;
    }
    std::vector<double> numbers(groups * per_chunk);
    if (end > first) {
      const Array out = View::fresh(job.widest(), {end - first, per_chunk}, &job.context);
      sampler.launch(tasks, width, first, end - first, out, each_pair);
      out.get(std::span(numbers).subspan(first * per_chunk, out.size()));
    }
    if (path_share != nullptr) path_share->add_up(numbers);
    for (std::int64_t at = 0; at < size; ++at)
      read(done + at, std::span(numbers).subspan(at * per_task, per_task));
  }
}

}  // namespace

Sample::Sample(std::span<const double> sums, std::int64_t pairs, DType total)
    : pairs(static_cast<double>(pairs)), rounding(64 * epsilon_of(total)) {
  for (std::size_t at = 0; at < sums.size(); at += SUMS_PER_CHUNK) {
    mean += sums[at];
    square += sums[at + 1];
    cube += sums[at + 2];
    square_by_result += sums[at + 3];
  }
  for (double* moment : {&mean, &square, &cube, &square_by_result}) *moment /= this->pairs;
}

double Sample::standard_error() const {
  const double variance = std::max(square - mean * mean, rounding * square);
  return std::hypot(std::sqrt(variance / (pairs - 1)), rounding * mean);
}

Estimate Sample::estimate(double rare_term) const {
  return {mean, std::hypot(standard_error(), 2 * rare_term / pairs)};
}

void Sampler::sample(std::int64_t count, std::int64_t width, const Writer& write,
                     const Reader<const Sample&>& read) const {
  run_in_batches(*this, count, width, false, write, [&](std::int64_t task, std::span<const double> sums) {
    read(task, Sample(sums, pairs, job.widest()));
  });
}

void Sampler::list_pairs(std::int64_t count, std::int64_t width, const Writer& write,
                         const Reader<std::span<const double>>& read) const {
  run_in_batches(*this, count, width, true, write, read);
}

void Sampler::launch(std::span<const double> tasks, std::int64_t width, std::int64_t first,
                     std::int64_t groups, const Array& out, bool each_pair) const {
  const SamplerArguments arguments{pairs, span(), chunks(), first, width, seed};
  Builtin(job.context, job.name, file, job.context.work_shape().group)
      .define("Real", type)
      .define("Total", job.widest())
      .define("EACH_PAIR", each_pair)
      .add(definitions)
      .launch(groups, {{job.table(tasks, type)}, {out, Access::overwrite}}, arguments);
}

}  // namespace kernlink::finance

namespace kernlink::detail {

PathShare::PathShare(int part, int parts, std::function<void(std::span<double>)> add_up)
    : part(part), parts(parts), add_up(std::move(add_up)) {
  finance::path_share = this;
}
PathShare::~PathShare() { finance::path_share = nullptr; }
const PathShare* PathShare::current() { return finance::path_share; }

}  // namespace kernlink::detail
