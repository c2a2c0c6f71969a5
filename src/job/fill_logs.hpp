#pragma once

#include <array>
#include <span>
#include <string_view>

#include "job/paged_file.hpp"
#include "model/uncertain_fill.hpp"

/// The lines of the files that list donors and intervals. `first` is the input's number for the
/// first of the rows that are given.
namespace kinfill::job {

inline constexpr auto kDonorTitles =
    std::to_array<std::string_view>({"spread", "donor_row", "distance", "donor_value"});
inline constexpr auto kIntervalTitles =
    std::to_array<std::string_view>({"low", "high", "probability"});

/// A line for each donor of some queries, which come from these `rows` of `filled`.
void log_donors(PagedFile& file, const schema::Source& train, const Method& method,
                Queries& queries, RowNumber first, TableView filled,
                std::span<const LocalRow> rows);

/// A line for each of the `gaps` that has been filled.
void log_intervals(PagedFile& file, const Roles& roles, RowNumber first, const GapMask& gaps,
                   const model::Intervals& intervals);

}  // namespace kinfill::job
