#include "kernlink/mpi/halos.hpp"

#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "kernlink/detail/operations.hpp"
#include "traffic.hpp"

namespace kernlink::mpi {
namespace {

using Mode = kernlink::image::Padding::Mode;

void require_reach(std::int64_t reach, std::string_view name) {
  if (reach < 0 || reach > 1 << 20) refuse("{}: a halo has from 0 to 2^20 rows, not {}", name, reach);
}

/// The one of `rows` that stands at `row`, as `numpy.pad` has it.
std::int64_t padded_row(std::int64_t row, std::int64_t rows, Mode mode) {
  if (mode == Mode::edge) return std::clamp<std::int64_t>(row, 0, rows - 1);
  const std::int64_t period = mode == Mode::wrap        ? rows
                              : mode == Mode::symmetric ? 2 * rows
                                                        : std::max<std::int64_t>(2 * rows - 2, 1);
  const std::int64_t place = (row % period + period) % period;
  return place < rows ? place : period - place - (mode == Mode::symmetric ? 1 : 0);
}

/// How many rows a rank fetches before and after its own. A constant stands for none.
std::pair<std::int64_t, std::int64_t> halos_of(const SplitArray& array, int rank, std::int64_t reach,
                                               Mode mode) {
  const auto [first, count] = array.rows_of(rank);
  if (count == 0) return {0, 0};
  if (mode != Mode::constant) return {reach, reach};
  return {std::min(reach, first), std::min(reach, array.shape()[0] - first - count)};
}

Traffic halo_traffic(const SplitArray& array, std::int64_t reach, Mode mode) {
  return {array, [&, rows = array.shape()[0]](int rank) {
            const auto [first, count] = array.rows_of(rank);
            const auto [before, after] = halos_of(array, rank, reach, mode);
            std::vector<Rows> runs;
            for (std::int64_t index = -before; index < after; ++index) {
              const std::int64_t row = padded_row(first + index + (index < 0 ? 0 : count), rows,
                                                  mode == Mode::constant ? Mode::edge : mode);
              if (runs.empty() || runs.back().first + runs.back().count != row) runs.push_back({row, 0});
              ++runs.back().count;
            }
            return runs;
          }};
}

std::string halo_facts(std::int64_t reach, Mode mode) {
  return fmt::format(" with halos of {}, of kind {}", reach, static_cast<int>(mode));
}

}  // namespace

HaloArray::HaloArray(const SplitArray& array, std::int64_t reach, const kernlink::image::Padding& padding)
    : reach_(reach), padding_(padding), inner_(array) {
  padded_ = Group::of(array.communicator()).together("exchange", [&] {
    require_reach(reach, "HaloArray");
    Shape shape = array.local().shape();
    shape[0] += 2 * reach;
    const Array padded = full(shape, padding.value(), {array.dtype(), array.communicator().device()});
    inner_ = array.with_local(
        detail::with_image(rows_in(padded, {reach, array.rows().count}), array.local().image()));
    inner_.local().assign(array.local());
    traffic_ = std::make_shared<const Traffic>(halo_traffic(array, reach, padding.mode()));
    return detail::with_image(padded, array.local().image());
  });
  exchange();
}

void HaloArray::exchange() const {
  Group& group = Group::of(inner_.communicator());
  group.together("exchange", [&] {
    const Array rows = traffic_->fetch(inner_, "exchange", halo_facts(reach_, padding_.mode()));
    const auto [before, after] = halos_of(inner_, group.rank, reach_, padding_.mode());
    const std::int64_t end = reach_ + inner_.rows().count;
    const auto fill = [&](Rows part, const Operand& value) {
      if (part.count > 0) rows_in(padded_, part).assign(value);
    };
    fill({0, reach_ - before}, padding_.value());
    fill({reach_ - before, before}, rows_in(rows, {0, before}));
    fill({end, after}, rows_in(rows, {before, after}));
    fill({end + after, reach_ - after}, padding_.value());
    return true;
  });
}

SplitArray filter(const SplitArray& array, std::int64_t reach,
                  const std::function<Array(const Array&)>& function, const FilterOptions& options) {
  Group& group = Group::of(array.communicator());
  return group.together("filter", [&] {
    require_reach(reach, "filter");
    const Mode mode = options.wrap ? Mode::wrap : Mode::constant;
    const Array rows = halo_traffic(array, reach, mode).fetch(array, "filter", halo_facts(reach, mode));
    const auto [before, after] = halos_of(array, group.rank, reach, mode);
    const Array& local = array.local();
    Shape shape = local.shape();
    shape[0] = std::max<std::int64_t>(before + shape[0] + after, 1);
    // A rank with no rows still needs the type and shape of the result.
    const Array piece = local.shape()[0] == 0 ? zeros(shape, {local.dtype(), group.device})
                        : before + after == 0
                            ? local
                            : concat({rows_in(rows, {0, before}), local, rows_in(rows, {before, after})});
    const Array result = function(detail::with_image(piece, local.image()));
    if (result.ndim() == 0 || result.shape()[0] != shape[0])
      refuse("filter: the function made shape ({}) of ({}), but must keep the number of rows",
             fmt::join(result.shape(), ", "), fmt::join(shape, ", "));
    return array.with_local(rows_in(result, {before, local.shape()[0]}));
  });
}

}  // namespace kernlink::mpi
