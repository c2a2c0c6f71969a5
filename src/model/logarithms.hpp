#pragma once

#include <cstdint>
#include <span>

#include "schema/source.hpp"
#include "stats/profile.hpp"

namespace kinfill::model {

/// Throws InputError if a column that is to be logged has a value that is not positive.
void check_loggable(const schema::Source& table, const Profile& profile);

/// In place, in these columns. What has no logarithm becomes a gap.
void take_logs(TableSpan rows, std::span<const std::uint32_t> columns);

/// The way back, to 13 digits. So a fill that is one donor's value reads as that was typed.
[[nodiscard]] double from_log(double logarithm);

}  // namespace kinfill::model
