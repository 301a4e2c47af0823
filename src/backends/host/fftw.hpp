#pragma once

#include "device/backend.hpp"

// FFTW is under the GPL, so it is opened at run time and stays optional.
namespace kernlink::host {

std::string fftw_version();
/// Its addresses are the host's, aligned to 64 bytes, and `run` returns when it is done.
std::unique_ptr<FftPlan> plan_fftw(const FftShape& shape);

}  // namespace kernlink::host
