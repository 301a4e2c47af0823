#pragma once

#include "kernlink/finance.hpp"
#include "kernlink/mpi/communicator.hpp"

// These are collective, with the same arguments on every rank. Each rank simulates a share of the paths, and
// all get the prices that one device would give. Options that need no simulation are priced by every rank.
#pragma GCC visibility push(default)
namespace kernlink::mpi {

finance::Prices price(const Communicator& communicator, const finance::Names& contract,
                      const finance::Names& type, const finance::Terms& terms);
finance::Prices simulate(const Communicator& communicator, const finance::Payoff& payoff,
                         const finance::Terms& terms);

}  // namespace kernlink::mpi
#pragma GCC visibility pop
