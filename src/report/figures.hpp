#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "schema/source.hpp"
#include "series/outage.hpp"
#include "tune/evaluate.hpp"

/// Each of these returns an SVG element.
namespace kinfill::report {

[[nodiscard]] std::string draw_gaps(const tune::GapMap& map, const schema::Source& input);

/// Error against k. If there are no numbers to have one, it is the share of wrong categories.
[[nodiscard]] std::string draw_curve(const tune::Evaluation& evaluation);

/// One column's observed values, and over them its fills.
[[nodiscard]] std::string draw_distribution(const tune::TableOverview& overview,
                                            const schema::Source& input, std::uint32_t column);

[[nodiscard]] std::string draw_outage(const series::Outage& outage);

/// Pearson's, for each pair of `columns`, over the rows that have both.
[[nodiscard]] Table correlations(TableView table, std::span<const std::uint32_t> columns);
[[nodiscard]] std::string draw_correlations(TableView matrix, const schema::Source& input,
                                            std::span<const std::uint32_t> columns);

/// A table of what the learned method found for these columns.
[[nodiscard]] std::string tabulate_findings(const tune::Evaluation& evaluation,
                                            const schema::Source& input,
                                            std::span<const std::uint32_t> columns);

}  // namespace kinfill::report
