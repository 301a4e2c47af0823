#include "traffic.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "kernlink/create.hpp"
#include "kernlink/detail/operations.hpp"

namespace kernlink::mpi {
namespace {

Rows overlap(Rows a, Rows b) {
  const std::int64_t first = std::max(a.first, b.first);
  return {first, std::min(a.first + a.count, b.first + b.count) - first};
}

}  // namespace

Rows even_share(std::int64_t rows, int rank, int ranks) {
  return {rows / ranks * rank + std::min<std::int64_t>(rank, rows % ranks),
          rows / ranks + (rank < rows % ranks ? 1 : 0)};
}

std::string description_of(const Array& rows) {
  return fmt::format("{} rows of shape ({})", rows.dtype().name(),
                     fmt::join(rows.shape() | std::views::drop(1), ", "));
}

std::string digest_of(const Operand& operand) {
  if (operand.scalar() != nullptr)
    return std::visit([](auto number) { return fmt::to_string(std::real(number)); },
                      operand.scalar()->value());
  const HostArray values = operand.array()->get();
  const std::string_view bytes(static_cast<const char*>(values.data()), values.nbytes());
  return fmt::format("values with the hash {:x}", std::hash<std::string_view>()(bytes));
}

Traffic::Traffic(const SplitArray& array, const std::function<std::vector<Rows>(int)>& wanted) {
  const int ranks = array.communicator().size();
  const Rows own = array.rows();
  for (int rank = 0; rank < ranks; ++rank) {
    for (const Rows run : wanted(rank)) {
      if (const Rows part = overlap(run, own); part.count > 0)
        sent.push_back({rank, {part.first - own.first, part.count}});
    }
  }
  for (const Rows run : wanted(array.communicator().rank())) {
    for (int rank = 0; rank < ranks; ++rank) {
      const Rows part = overlap(run, array.rows_of(rank));
      if (part.count > 0)
        received.push_back({rank, {std::exchange(wanted_rows, wanted_rows + part.count), part.count}});
    }
  }
}

Array Traffic::fetch(const SplitArray& array, std::string_view name, std::string_view facts) const {
  Group& group = Group::of(array.communicator());
  const Array& local = array.local();
  // Rows that several ranks want leave the device once.
  std::map<std::pair<std::int64_t, std::int64_t>, HostArray> outgoing;
  for (const auto& [rank, rows] : sent) {
    if (!outgoing.contains({rows.first, rows.count}))
      outgoing.try_emplace({rows.first, rows.count}, rows_in(local, rows).get());
  }
  Shape shape = local.shape();
  shape[0] = wanted_rows;
  HostArray incoming(local.dtype(), shape);
  const std::int64_t row_bytes = incoming.nbytes() / std::max<std::int64_t>(wanted_rows, 1);

  group.agree(name, fmt::format("{} {}{}", array.shape()[0], description_of(local), facts));
  std::vector<MPI_Request> requests;
  const auto post = [&](auto start, void* data, std::int64_t bytes, int rank) {
    // MPI counts in an int.
    constexpr std::int64_t most = 1 << 30;
    for (std::int64_t done = 0; done < bytes; done += most) {
      start(static_cast<std::byte*>(data) + done, static_cast<int>(std::min(most, bytes - done)), MPI_BYTE,
            rank, 0, group.handle, &requests.emplace_back());
    }
  };
  for (const auto& [rank, rows] : received)
    post(MPI_Irecv, static_cast<std::byte*>(incoming.data()) + rows.first * row_bytes, rows.count * row_bytes,
         rank);
  for (const auto& [rank, rows] : sent) {
    HostArray& values = outgoing.at({rows.first, rows.count});
    post(MPI_Isend, values.data(), values.nbytes(), rank);
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  return detail::with_image(load(std::move(incoming), {local.dtype(), group.device}), local.image());
}

}  // namespace kernlink::mpi
