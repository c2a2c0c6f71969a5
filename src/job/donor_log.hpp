#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "job/workspace.hpp"
#include "method/method.hpp"
#include "method/queries.hpp"
#include "schema/tables.hpp"

namespace kinfill::job {

/// The file of donors: a line for each donor of each fill. Each stretch of rows that a rank
/// fills has a *page* of its own in the workspace, until they are bound together at the end.
class DonorLog {
 public:
  DonorLog(const Workspace& workspace, const schema::Tables& tables, char separator)
      : workspace_(workspace), tables_(tables), separator_(separator) {}

  void begin_page(Range rows);
  /// Adds a set of queries, which come from these rows of the page's cells and have been filled.
  void add(const Method& method, Queries& queries, TableView filled,
           std::span<const LocalRow> rows);
  /// Puts the page on the disk, where other nodes can see it.
  void end_page();
  /// Of a page as it is on the disk now.
  [[nodiscard]] std::uint64_t fingerprint(Range rows) const;

  /// Writes a header and then the pages of these rows.
  void bind(std::vector<Range> pages, const io::Path& target, const io::Tick& tick) const;

 private:
  void describe(const Method& method, Queries& queries, QueryId query, RowNumber row,
                std::span<const double> filled, std::string& out) const;
  void append_value(std::string& out, std::uint32_t feature, double value) const;

  const Workspace& workspace_;
  const schema::Tables& tables_;
  char separator_;
  RowNumber first_row_ = 0;
  std::optional<io::File> page_;
};

}  // namespace kinfill::job
