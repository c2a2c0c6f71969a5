#include "job/fill_logs.hpp"

#include <fmt/format.h>

#include "io/number.hpp"

namespace kinfill::job {

void log_donors(PagedFile& file, const schema::Source& train, const Method& method,
                Queries& queries, RowNumber first, TableView filled,
                std::span<const LocalRow> rows) {
  const char separator = file.separator();
  const auto describe = [&](std::size_t query, std::string& out) {
    for (Gap& gap : queries.gaps(static_cast<QueryId>(query))) {
      const std::span<Donor> donors = queries.donors(gap);
      const double fill = filled[rows[query]][gap.column];
      if (is_gap(fill)) continue;
      std::string start = file.start_line(first + rows[query], gap.column, fill);
      if (donors.empty()) {
        out.append(start).append(3, separator) += '\n';
        continue;
      }
      io::append_number(start, WeightedDonors(donors, method.options.weights, method.metric)
                                   .spread(method.roles[gap.column]));
      for (const Donor& donor : donors) {
        ((out += start) += separator) += fmt::format_int(train.number_of(donor.row)).c_str();
        io::append_number(out += separator, method.metric.distance(donor.key));
        file.append_value(out += separator, gap.column, donor.value);
        out += '\n';
      }
    }
  };
  file.add(rows.size(), divide_up(queries.gaps().size(), rows.size()) * queries.k(), describe);
}

void log_intervals(PagedFile& file, const Roles& roles, RowNumber first, const GapMask& gaps,
                   const model::Intervals& intervals) {
  const char separator = file.separator();
  const auto describe = [&](std::size_t row, std::string& out) {
    for (const std::size_t j : bits::Members(gaps[row])) {
      const double fill = intervals.fills[row][j];
      if (is_gap(fill)) continue;
      out += file.start_line(first + row, static_cast<std::uint32_t>(j), fill);
      if (is_number(roles[j])) {
        io::append_number(out, intervals.low[row][j]);
        io::append_number(out += separator, intervals.high[row][j]);
        (out += separator) += '\n';
      } else {
        out += fmt::format("{0}{0}{1:.3g}\n", separator, intervals.low[row][j]);
      }
    }
  };
  file.add(gaps.rows(), roles.size() / 4, describe);
}

}  // namespace kinfill::job
