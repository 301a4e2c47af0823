// `thrust::cuda::par`, which runs on the host's back end like the rest. Every stream's work is done already.
#pragma once

#include <thrust/execution_policy.h>

THRUST_NAMESPACE_BEGIN
namespace cuda {

struct __kl_policy : system::cpp::execution_policy<__kl_policy> {
  __kl_policy on(cudaStream_t) const { return {}; }
};
static const __kl_policy par, par_nosync;

}  // namespace cuda
THRUST_NAMESPACE_END
