#pragma once

#include <boost/container/small_vector.hpp>

namespace kernlink {

/// Holds its first `inline_count` values in itself. A small launch takes the time of a few dozen allocations.
template <class T, std::size_t inline_count>
using SmallVector = boost::container::small_vector<T, inline_count>;

}  // namespace kernlink
