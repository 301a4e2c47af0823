#pragma once

#include <functional>

#include "queue/context.hpp"

namespace kernlink {

/// The best device that `suits`, or null. It starts no driver whose devices could not be better.
Context* best_context(const std::function<bool(const DeviceInfo&)>& suits);

/// Why there is no device that runs `language`.
std::string absence_of(Language language);

}  // namespace kernlink
