#pragma once

#include "ops/finance/model.hpp"
#include "ops/finance/symbol.hpp"

namespace kernlink::finance {

/// The value by one of the closed forms, before the exchange rate.
Symbol closed_form(Route route, const Model<Symbol>& model);

}  // namespace kernlink::finance
