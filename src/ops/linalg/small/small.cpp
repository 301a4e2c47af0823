#include "ops/linalg/small/small.hpp"

#include "kernels/shared_structs.hpp"

namespace kernlink::linalg::small {
namespace {

#include "ops/linalg/small/arguments.kl"

constexpr std::int64_t longest_side = 32;
/// On a CPU, LAPACK takes fewer matrices as quickly, and needs no compile.
constexpr std::int64_t least_on_cpu = 32;
/// The lanes of a group of teams. NVIDIA's GPUs run so many in step, which makes their barriers cheap.
constexpr int team_group = 32;
/// The most of a `Work` that a lane's registers hold, and the most elements whose code is worth unrolling.
constexpr std::int64_t most_lane_bytes = 600, most_lane_elements = 72;

/// The values of lu.kl's GIVES.
enum class Gives { pivots, inverse, solution };

std::int64_t rows_of(const Array& a) { return a.shape().rbegin()[1]; }

/// One launch of a method's file.
class Method {
 public:
  Method(const Factoring& job, Array a, std::string_view file, bool rotates = false, bool has_vectors = false)
      : job_(job),
        a_(std::move(a)),
        batch_(batch_of(a_.shape())),
        file_(file),
        rotates_(rotates),
        has_vectors_(has_vectors) {}

  Array matrices(std::int64_t rows, std::int64_t columns) const {
    return View::fresh(job_.type, with_matrix(batch_, rows, columns), &job_.context);
  }
  Array values() const { return job_.rows(batch_, a_.shape().back(), job_.real_type()); }

  /// The fields of batch.kl's `Job`.
  struct Operands {
    Array left = {};
    Builtin::Buffer right = {};
    Array values = {};
    std::int64_t columns = 0;
    Gives gives = Gives::pivots;
  };

  /// `problem` is what it says of a matrix for which it has failed. With none it cannot fail, and does not
  /// wait.
  void run(const Operands& operands, std::string_view problem) const {
    Context& context = job_.context;
    const std::int64_t m = rows_of(a_), n = a_.shape().back(), count = element_count(batch_);
    const auto [group, team] = lanes_for(m, n, count);
    const std::int64_t span = group > 1 ? group / team : rounded_up(divided_up(4096, m * n * n), 16);
    const Array faults = problem.empty() ? View::fresh(int32, {SMALL_FAULTS}, &context)
                                         : zeros({SMALL_FAULTS}, {int32, context.device()});
    // The kernel has a parameter for each, and ignores those that it does not need.
    const auto or_any = [&](const Array& array, Access access) {
      return View::is_empty_handle(array) ? Builtin::Buffer{faults, Access::write}
                                          : Builtin::Buffer{array, access};
    };
    Builtin(context, job_.name, file_, group)
        .input(a_, job_.type, 1)
        .define("Part", job_.real_type())
        .define("IS_COMPLEX", job_.type.is_complex())
        .define("M", m)
        .define("N", n)
        .define("TEAM", team)
        .define("HAS_VECTORS", has_vectors_)
        .define("GIVES", static_cast<int>(operands.gives))
        .launch(divided_up(count, span),
                {{faults, Access::write},
                 or_any(operands.left, Access::overwrite),
                 or_any(operands.right.array, operands.right.access),
                 or_any(operands.values, Access::overwrite)},
                SmallArguments{count, span, operands.columns});
    if (problem.empty()) return;
    const std::vector<std::int32_t> found = faults.get<std::int32_t>();
    if (found[SMALL_NOT_FINITE] > 0) job_.refuse(batch_, count - found[SMALL_NOT_FINITE], not_finite);
    if (found[SMALL_FAILED] > 0) job_.refuse(batch_, count - found[SMALL_FAILED], problem);
  }

 private:
  /// Those of a group, and of a team.
  std::pair<int, int> lanes_for(std::int64_t m, std::int64_t n, std::int64_t count) const {
    const int most = job_.context.work_shape().group;
    const std::int64_t elements = m * n + (has_vectors_ ? n * n : 0);
    if (most == 1 || (elements <= most_lane_elements && elements * job_.type.size() <= most_lane_bytes))
      return {std::min(most, 64), 1};
    const auto side = static_cast<int>(power_at_least(std::max(m, n)));
    // A round of rotations has work for a lane at each pair of elements. Where few matrices leave the device
    // idle, each gets more lanes.
    const int elements_each = count <= 4 * job_.context.info().compute_units ? 4 : 8;
    const int team = std::min(rotates_ && n > 8 ? side * side / elements_each : side, most);
    return {std::max(team, team_group), team};
  }

  const Factoring& job_;
  const Array a_;
  const Shape batch_;
  const std::string_view file_;
  const bool rotates_;
  const bool has_vectors_;
};

}  // namespace

bool suits(const Factoring& job, const Shape& batch, const Array& a) {
  const std::int64_t count = element_count(batch), side = std::max(rows_of(a), a.shape().back());
  if (side > longest_side || count > INT32_MAX) return false;
  const int group = job.context.work_shape().group;
  if (group == 1) return count >= least_on_cpu;
  // A group's matrices and vectors, with some to spare.
  const std::int64_t shared_bytes = 2 * team_group * (side + 5) * job.type.size();
  return group >= team_group && shared_bytes <= job.context.info().shared_memory_bytes;
}

Array pivots(const Factoring& job, const Array& a) {
  Array result = job.rows(batch_of(a.shape()), rows_of(a), job.type);
  Method(job, a, "ops/linalg/small/lu.kl").run({.left = result, .gives = Gives::pivots}, {});
  return result;
}

Array inverse(const Factoring& job, const Array& a) {
  const Method method(job, a, "ops/linalg/small/lu.kl");
  Array result = method.matrices(rows_of(a), rows_of(a));
  method.run({.left = result, .gives = Gives::inverse}, job.singular());
  return result;
}

Array solution(const Factoring& job, const Array& a, const Array& b, const Shape& batch) {
  const std::int64_t side = rows_of(a), columns = b.shape().back();
  const Method method(job, broadcast_to(a, with_matrix(batch, side, side)), "ops/linalg/small/lu.kl");
  Array result = method.matrices(side, columns);
  const Array right = addressable(job.context, broadcast_to(as_type(b, job.type), result.shape()));
  method.run({.left = result, .right = {right}, .columns = columns, .gives = Gives::solution},
             job.singular());
  return result;
}

Array cholesky(const Factoring& job, const Array& a) {
  const Method method(job, a, "ops/linalg/small/cholesky.kl");
  Array result = method.matrices(rows_of(a), rows_of(a));
  method.run({result}, not_definite);
  return result;
}

Qr qr(const Factoring& job, const Array& a, std::int64_t columns) {
  const Method method(job, a, "ops/linalg/small/qr.kl");
  const Array q = method.matrices(rows_of(a), columns), r = method.matrices(columns, a.shape().back());
  method.run({.left = q, .right = {r, Access::overwrite}, .columns = columns}, not_finite);
  return {q, r};
}

Eigen eigh(const Factoring& job, const Array& a, bool with_vectors) {
  const Method method(job, a, "ops/linalg/small/eigh.kl", true, with_vectors);
  const Array values = method.values(),
              vectors = with_vectors ? method.matrices(rows_of(a), rows_of(a)) : Array();
  method.run({.left = vectors, .values = values}, not_converged);
  return {values, vectors};
}

Svd svd(const Factoring& job, const Array& a, std::int64_t columns) {
  const Method method(job, a, "ops/linalg/small/svd.kl", true, columns > 0);
  Svd result{{}, method.values(), {}};
  if (columns > 0) {
    result.u = method.matrices(rows_of(a), columns);
    result.vh = method.matrices(a.shape().back(), a.shape().back());
  }
  method.run({result.u, {result.vh, Access::overwrite}, result.s, columns}, not_converged);
  return result;
}

}  // namespace kernlink::linalg::small
