#pragma once

// Arrays that are split by rows over the ranks of an MPI job. In CMake: `find_package(kernlink COMPONENTS
// mpi)` and the target `kernlink::mpi`.
#include "kernlink/kernlink.hpp"
#include "kernlink/mpi/communicator.hpp"
#include "kernlink/mpi/finance.hpp"
#include "kernlink/mpi/functions.hpp"
#include "kernlink/mpi/halos.hpp"
#include "kernlink/mpi/reduce.hpp"
#include "kernlink/mpi/split_array.hpp"
