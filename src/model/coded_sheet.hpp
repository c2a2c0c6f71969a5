#pragma once

#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "io/sheet.hpp"

namespace kinfill::model {

struct CodedColumn {
  io::Column column;
  /// For a column of text, its cells are positions in this list.
  std::vector<std::string> dictionary{};
  /// The bits of precision that its numbers had before they became float64.
  int precision = std::numeric_limits<double>::digits;
  /// By row: the number that a gap is known to be under, or NaN. It is empty if none is.
  std::vector<double> limits{};
};

/// A table of float64, row by row, with NaN for a gap and a dictionary for each column of text.
class CodedSheet : public io::Sheet {
 public:
  void settle(const Collectives& /*comm*/, io::Markers markers, const io::Tick& /*tick*/) final {
    markers_ = std::move(markers);
  }
  void read(RowNumber first, io::ColumnNumbers columns, TableSpan block) const final;
  void read_limits(RowNumber first, io::ColumnNumbers columns, TableSpan block) const final;
  [[nodiscard]] std::vector<std::string> read_text(Range rows, io::ColumnNumbers columns,
                                                   io::Wording wording) const final;

 protected:
  using VisitRows = std::function<void(RowNumber first, TableView rows)>;

  void set_columns(std::vector<CodedColumn> columns);
  /// Shows all the cells of `rows`, in one piece or several.
  virtual void visit(Range rows, const VisitRows& visit_rows) const = 0;

 private:
  [[nodiscard]] bool is_marked(std::size_t column, double cell) const;
  [[nodiscard]] std::string text_of(std::size_t column, double cell) const;

  std::vector<std::vector<std::string>> dictionaries_;
  std::vector<int> precisions_;
  std::map<std::size_t, std::vector<double>> limits_;
  io::Markers markers_;
};

/// A CodedSheet over a table in memory, which must outlive it.
class MemorySheet final : public CodedSheet {
 public:
  MemorySheet(TableView cells, std::vector<CodedColumn> columns);

 private:
  void visit(Range rows, const VisitRows& visit_rows) const override {
    visit_rows(rows.begin, cells_.slice(rows.begin, rows.size()));
  }

  TableView cells_;
};

}  // namespace kinfill::model
