#include "job/donor_log.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/parallel.hpp"
#include "io/csv/splitter.hpp"
#include "io/fingerprint.hpp"
#include "io/number.hpp"

namespace kinfill::job {

void DonorLog::begin_page(Range rows) {
  first_row_ = rows.begin;
  page_.emplace(workspace_.page_file(rows), io::File::Mode::update).allocate(0);
}

void DonorLog::end_page() {
  page_.value().sync();
  page_.reset();
}

void DonorLog::append_value(std::string& out, std::uint32_t feature, double value) const {
  const schema::Features& features = tables_.features();
  if (is_number(features.roles[feature])) return io::append_number(out, value);
  io::csv::append_inert(out, features.levels.at(feature).all()[category_level(value)], separator_);
}

void DonorLog::describe(const Method& method, Queries& queries, QueryId query, RowNumber row,
                        std::span<const double> filled, std::string& out) const {
  for (Gap& gap : queries.gaps(query)) {
    const std::span<Donor> donors = queries.donors(gap);
    const double fill = filled[gap.column];
    if (is_gap(fill)) continue;
    std::string start = fmt::format("{}{}", tables_.input().number_of(row), separator_);
    io::csv::append_inert(start, tables_.input().name_of(gap.column), separator_);
    append_value(start += separator_, gap.column, fill);
    start += separator_;
    if (donors.empty()) {
      out.append(start).append(3, separator_) += '\n';
      continue;
    }
    io::append_number(start, WeightedDonors(donors, method.options.weights, method.metric)
                                 .spread(method.roles[gap.column]));
    for (const Donor& donor : donors) {
      ((out += start) += separator_) +=
          fmt::format_int(tables_.train().number_of(donor.row)).c_str();
      io::append_number(out += separator_, method.metric.distance(donor.key));
      append_value(out += separator_, gap.column, donor.value);
      out += '\n';
    }
  }
}

void DonorLog::add(const Method& method, Queries& queries, TableView filled,
                   std::span<const LocalRow> rows) {
  constexpr std::size_t kLinesInPart = 4096;
  constexpr std::size_t kPartsAtOnce = 32;
  const std::size_t per_part =
      fit_count(kLinesInPart, divide_up(queries.gaps().size(), rows.size()) * queries.k());
  for (Range rest{0, rows.size()}; !rest.empty();) {
    const Range some = rest.take(per_part * kPartsAtOnce);
    std::array<std::string, kPartsAtOnce> parts;
    parallel_pieces(some.size(), per_part, [&](Range part) {
      for (std::size_t i = some.begin + part.begin; i < some.begin + part.end; ++i) {
        describe(method, queries, static_cast<QueryId>(i), first_row_ + rows[i], filled[rows[i]],
                 parts[part.begin / per_part]);
      }
    });
    const io::File& page = page_.value();
    for (const std::string& part : parts) page.write(page.size(), std::as_bytes(std::span(part)));
  }
}

std::uint64_t DonorLog::fingerprint(Range rows) const {
  if (!std::filesystem::exists(workspace_.page_file(rows))) return 0;
  const io::File page(workspace_.page_file(rows), io::File::Mode::read);
  return 1 + io::fingerprint(page, 0, 1, [] {});
}

void DonorLog::bind(std::vector<Range> pages, const io::Path& target, const io::Tick& tick) const {
  constexpr std::array kTitles{"row",       "column",   "fill",       "spread",
                               "donor_row", "distance", "donor_value"};
  const std::string header = fmt::format("{}\n", fmt::join(kTitles, std::string(1, separator_)));
  const io::File file(target, io::File::Mode::create_new);
  file.write(0, std::as_bytes(std::span(header)));
  std::ranges::sort(pages, {}, &Range::begin);
  for (const Range rows : pages) {
    tick();
    const io::File page(workspace_.page_file(rows), io::File::Mode::read);
    io::copy_bytes(page, {0, page.size()}, file, file.size());
  }
  file.sync();
}

}  // namespace kinfill::job
