#pragma once

#include "device/backend.hpp"

namespace kernlink::host {

std::string fft_provider();
/// Its addresses are the host's, and `run` returns when it is done.
std::unique_ptr<FftPlan> plan_fft(const FftShape& shape);

// fourier/ducc.cpp is compiled once for each of these sets of instructions.
namespace baseline {
std::unique_ptr<FftPlan> plan_fft(const FftShape& shape);
}
namespace avx2 {
std::unique_ptr<FftPlan> plan_fft(const FftShape& shape);
}

}  // namespace kernlink::host
