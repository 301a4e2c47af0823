#pragma once

#include "kernlink/mpi/split_array.hpp"
#include "kernlink/reduce.hpp"

// These are collective, mean what they do on one device, and give every rank the whole result. To keep a
// result for each row split, reduce `local()` and pass that to `with_local`.
#pragma GCC visibility push(default)
namespace kernlink::mpi {

Array sum(const SplitArray& array, const SumOptions& options = {});
Array prod(const SplitArray& array, const SumOptions& options = {});
Array mean(const SplitArray& array, const SumOptions& options = {});
Array min(const SplitArray& array, const ReduceOptions& options = {});
Array max(const SplitArray& array, const ReduceOptions& options = {});
Array argmin(const SplitArray& array, const ReduceOptions& options = {});
Array argmax(const SplitArray& array, const ReduceOptions& options = {});
Array any(const SplitArray& array, const ReduceOptions& options = {});
Array all(const SplitArray& array, const ReduceOptions& options = {});
Array var(const SplitArray& array, const VarianceOptions& options = {});
Array std(const SplitArray& array, const VarianceOptions& options = {});

}  // namespace kernlink::mpi
#pragma GCC visibility pop
