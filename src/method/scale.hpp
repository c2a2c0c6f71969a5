#pragma once

#include <vector>

#include "kinfill/options.hpp"
#include "table/peers.hpp"
#include "table/table.hpp"

namespace kinfill {

/// Collective on `peers`. What each column's differences are multiplied by; empty for Scale::none.
[[nodiscard]] std::vector<double> scale_factors(TableView train, Scale scale, const Peers& peers);

}  // namespace kinfill
