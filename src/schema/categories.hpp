#pragma once

#include "schema/tables.hpp"

namespace kinfill::schema {

/// Collective on `comm`. Returns `choices`, with the input's columns of text added as categories if
/// they have a few levels that repeat. The training table decides, so new rows have no say.
[[nodiscard]] Choices with_categories(const Collectives& comm, const io::Sheet& input,
                                      const io::Sheet& train, Choices choices,
                                      Tables::Reading reading, const io::Tick& tick);

}  // namespace kinfill::schema
