#pragma once

#include <vector>

#include "io/fills.hpp"

/// Sheets that are made from another and its fills, to be written in any format.
namespace kinfill::io {

class View : public Sheet {
 public:
  View(const Sheet& source, const Fills& fills);

  void settle(const Collectives& /*comm*/, Markers /*markers*/, const Tick& /*tick*/) final {}
  [[nodiscard]] Range take_text_rows(Range& rest, std::size_t columns) const final {
    return source_.take_text_rows(rest, columns);
  }

 protected:
  /// Calls `put(position, target, fill)` for each filled cell, by its position among those asked
  /// for.
  void for_each_fill(Range rows, ColumnNumbers columns,
                     const std::function<void(std::size_t, std::size_t, double)>& put) const;

  const Sheet& source_;
  const Fills& fills_;
};

/// The sheet with its gaps filled.
class FilledView final : public View {
 public:
  FilledView(const Sheet& source, const Fills& fills);

  void read(RowNumber first, ColumnNumbers columns, TableSpan block) const override;
  [[nodiscard]] std::vector<std::string> read_text(Range rows, ColumnNumbers columns,
                                                   Wording wording) const override;
};

/// 1 where the sheet has a filled cell, and 0 everywhere else.
class IndicatorView final : public View {
 public:
  IndicatorView(const Sheet& source, const Fills& fills);

  void read(RowNumber first, ColumnNumbers columns, TableSpan block) const override;
  [[nodiscard]] std::vector<std::string> read_text(Range rows, ColumnNumbers columns,
                                                   Wording wording) const override;
};

}  // namespace kinfill::io
