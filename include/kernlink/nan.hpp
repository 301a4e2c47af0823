#pragma once

#include "kernlink/statistics.hpp"

// Reductions and scans that leave NaN out. Where nothing is left, a sum is 0, a product 1, and the others
// NaN.
#pragma GCC visibility push(default)
namespace kernlink {

/// `sum`, leaving NaN out.
Array nansum(const Array& a, const SumOptions& options = {});
/// `prod`, leaving NaN out.
Array nanprod(const Array& a, const SumOptions& options = {});
/// `mean`, leaving NaN out.
/// @without initial
Array nanmean(const Array& a, const SumOptions& options = {});
/// `var`, leaving NaN out.
Array nanvar(const Array& a, const VarianceOptions& options = {});
/// `std`, leaving NaN out.
Array nanstd(const Array& a, const VarianceOptions& options = {});
/// `min`, leaving NaN out.
Array nanmin(const Array& a, const ReduceOptions& options = {});
/// `max`, leaving NaN out.
Array nanmax(const Array& a, const ReduceOptions& options = {});
/// `argmin`, leaving NaN out. It waits for the device, since a line of only NaN is an error.
/// @without initial where
Array nanargmin(const Array& a, const ReduceOptions& options = {});
/// `argmax`, leaving NaN out. It waits for the device, since a line of only NaN is an error.
/// @without initial where
Array nanargmax(const Array& a, const ReduceOptions& options = {});
/// `median`, leaving NaN out.
/// @python a, axis, out, overwrite_input, keepdims @without initial where
Array nanmedian(const Array& a, const ReduceOptions& options = {});
/// `quantile`, leaving NaN out.
Array nanquantile(const Array& a, const Operand& q, const QuantileOptions& options = {});
/// `percentile`, leaving NaN out.
Array nanpercentile(const Array& a, const Operand& q, const QuantileOptions& options = {});
/// `cumsum`, in which NaN counts as 0.
Array nancumsum(const Array& a, const ScanOptions& options = {});
/// `cumprod`, in which NaN counts as 1.
Array nancumprod(const Array& a, const ScanOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
