#pragma once

#include <optional>
#include <string>

#include "schema/source.hpp"
#include "series/outage.hpp"
#include "tune/evaluate.hpp"

namespace kinfill::report {

/// Where a page came from, and what else its run found.
struct Provenance {
  std::string command;
  std::string version;
  std::optional<Tally> tally;  ///< If the table was imputed.
  std::vector<io::Hint> structural_gaps;
  std::optional<series::Outage> outage{};
};

/// One HTML page that needs no other file, and runs no script. The evaluation has an overview.
[[nodiscard]] std::string make_page(const tune::Evaluation& evaluation, const schema::Source& input,
                                    const Provenance& provenance);

/// The numbers of the columns whose hidden cells the chosen settings fill no better than the mean,
/// among those with enough such cells to tell.
[[nodiscard]] std::vector<std::uint32_t> no_better_than_mean(const tune::Evaluation& evaluation,
                                                             const Roles& roles);

/// With three decimals, or as a percentage; a dash for NaN.
[[nodiscard]] std::string format_figure(double figure, bool is_share);

}  // namespace kinfill::report
