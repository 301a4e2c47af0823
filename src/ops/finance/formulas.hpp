#pragma once

#include "lower/derivatives.hpp"
#include "ops/finance/model.hpp"

namespace kernlink::finance {

/// The value by one of the closed forms, before the exchange rate.
Array closed_form(Route route, const Model<Array>& model);
/// The derivatives of the functions that only closed forms use.
std::span<const ir::ChainRule> own_chain_rules();

}  // namespace kernlink::finance
