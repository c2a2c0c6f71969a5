#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/wording.hpp"
#include "report/figures.hpp"
#include "report/markup.hpp"

namespace kinfill::report {

std::string tabulate_findings(const tune::Evaluation& evaluation, const schema::Source& input,
                              std::span<const std::uint32_t> columns) {
  std::string html =
      "<table class=\"findings\"><tr><th>Column</th><th>Gaps</th><th>Error</th><th>The mean's</th>"
      "<th>Donors' share</th><th>Informed by</th></tr>\n";
  for (const std::uint32_t j : columns) {
    const tune::ColumnFindings& found = evaluation.learned[j];
    const auto error = [&](double figure) {
      return is_number(input.features().roles[j])
                 ? fmt::format("{:.4g}", figure)
                 : fmt::format("{:.1f}% wrong", 100 * (1 - figure));
    };
    std::vector<std::string> informers;
    for (const auto& [column, weight] : found.informers)
      informers.push_back(
          fmt::format("{} {:.0f}%", escape(input.name_of(column), 30), 100 * weight));
    html += fmt::format(
        "<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{:.0f}%</td><td>{}</td></tr>\n",
        escape(input.name_of(j), 80), counted(evaluation.gaps[j]), error(found.figure),
        error(found.figure_of_mean),
        100 * (found.blend[learn::kKriging] + found.blend[learn::kRobustKriging]),
        fmt::join(informers, ", "));
  }
  return html + "</table>";
}

}  // namespace kinfill::report
