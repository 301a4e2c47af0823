#include "kernlink/mpi/finance.hpp"

#include "kernlink/detail/book.hpp"
#include "traffic.hpp"

namespace kernlink::mpi {
namespace {

/// Shares of different simulations would add up to a wrong price, with no sign of it.
finance::Prices in_shares(const Communicator& communicator, std::string_view name, std::string_view what,
                          finance::Terms terms,
                          const std::function<finance::Prices(const finance::Terms&)>& compute) {
  Group& group = Group::of(communicator);
  return group.together(name, [&] {
    group.agree(name, fmt::format("options and outputs with the hash {:x}",
                                  std::hash<std::string>()(fmt::format("{} {} {} {}", what,
                                                                       terms.method.values, terms.outputs,
                                                                       terms.dtype.value_or(bool_).name()))));
    for (const auto& [term, member] : detail::named_terms())
      group.agree(name, fmt::format("`{}` = {}", term, digest_of(terms.*member)));
    if (!terms.device) terms.device = communicator.device();
    const detail::PathShare share(group.rank, group.size, [&](std::span<double> sums) {
      group.agree(name, fmt::format("{} sums of paths", sums.size()));
      MPI_Allreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()), MPI_DOUBLE, MPI_SUM,
                    group.handle);
    });
    return compute(terms);
  });
}

}  // namespace

finance::Prices price(const Communicator& communicator, const finance::Names& contract,
                      const finance::Names& type, const finance::Terms& terms) {
  return in_shares(communicator, "price", fmt::format("{} {}", contract.values, type.values), terms,
                   [&](const finance::Terms& own) { return finance::price(contract, type, own); });
}

finance::Prices simulate(const Communicator& communicator, const finance::Payoff& payoff,
                         const finance::Terms& terms) {
  const std::string what = Group::of(communicator).together("simulate", [&] {
    std::string text = payoff.payment;
    for (const auto& [name, initial, update] : payoff.state)
      text += fmt::format(";{};{};{}", name, initial, update);
    for (const auto& [name, value] : payoff.variables) text += fmt::format(";{};{}", name, digest_of(value));
    return text;
  });
  return in_shares(communicator, "simulate", what, terms,
                   [&](const finance::Terms& own) { return finance::simulate(payoff, own); });
}

}  // namespace kernlink::mpi
