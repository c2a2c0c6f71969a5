#pragma once

#include <span>
#include <vector>

#include "kinfill/model.hpp"
#include "model/sheet_imputer.hpp"

/// SheetImputer in the terms of the C++ libraries, which both use these.
namespace kinfill::model {

[[nodiscard]] std::vector<CodedColumn> coded_columns(std::span<const Column> columns);

[[nodiscard]] SheetImputer::Request request_for(std::span<const Column> columns,
                                                const Fitting& fitting);

Tally transform(const SheetImputer& imputer, TableSpan table, std::span<Column> columns);

}  // namespace kinfill::model
