#pragma once

#include "schema/tables.hpp"

namespace kinfill::schema {

/// Collective on `comm`. Returns `choices`, with what the tables show of their columns added. The
/// training table decides, so new rows have no say.
///
/// A column that its file calls a flag is a category. Under the learned method, so are text with a
/// few levels that repeat and codes with leading zeros, and identifiers are left out.
[[nodiscard]] Choices with_inferred_roles(const Collectives& comm, const io::Sheet& input,
                                          const io::Sheet& train, Choices choices, Strategy method,
                                          Tables::Reading reading, const io::Tick& tick);

}  // namespace kinfill::schema
