#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/sheet.hpp"
#include "schema/features.hpp"
#include "schema/unusable_cells.hpp"

namespace kinfill::schema {

/// A sheet as the search sees it: a row for each sample, and a number in each cell.
///
/// Usually the samples are the sheet's rows and the features are some of its columns. Transposed,
/// the samples are some of its columns and the features are its rows.
class Source {
 public:
  /// `rows` lists the sheet's row for each feature if it is transposed, and is empty otherwise.
  Source(const io::Sheet& sheet, const Features& features, std::vector<std::uint32_t> columns,
         bool transposed, std::vector<std::uint32_t> rows = {});

  [[nodiscard]] const io::Sheet& sheet() const { return sheet_; }
  [[nodiscard]] const Features& features() const { return features_; }
  [[nodiscard]] bool is_transposed() const { return transposed_; }
  /// The sheet's columns that are in use.
  [[nodiscard]] io::ColumnNumbers sheet_columns() const { return columns_; }
  /// Each feature's column in the sheet, or its row.
  [[nodiscard]] const std::vector<std::uint32_t>& feature_places() const {
    return transposed_ ? rows_ : columns_;
  }

  /// The sheet's columns that give each row's time. They are no features, and most tables have
  /// none.
  [[nodiscard]] io::ColumnNumbers time_columns() const { return time_columns_; }
  void set_time_columns(std::vector<std::uint32_t> columns) { time_columns_ = std::move(columns); }

  /// The names of all the places where a feature could be.
  [[nodiscard]] Names place_names() const {
    return transposed_ ? row_names(sheet_) : names_of(sheet_);
  }

  [[nodiscard]] RowNumber rows() const { return transposed_ ? columns_.size() : sheet_.rows(); }
  [[nodiscard]] std::size_t columns() const { return features_.roles.size(); }
  /// See io::take_rows.
  [[nodiscard]] Range take_rows(Range& rest, std::uint64_t count) const {
    return io::take_rows(transposed_ ? 1 : sheet_.band(), rest, count);
  }

  /// The features' levels must be settled.
  void read(RowNumber first, TableSpan block) const;
  /// Calls `visit(first, block)` for each of the blocks that `rows` are read in.
  void read_blocks(Range rows, const std::function<void(RowNumber, TableSpan)>& visit) const;
  /// Calls `visit(row, feature, level)` for each cell of the features that have levels.
  void visit_levels(
      Range rows,
      const std::function<void(RowNumber, std::uint32_t, const std::string&)>& visit) const;

  /// Where the cell is, and what is wrong with it.
  [[nodiscard]] std::string describe(const UnusableCells::Cell& cell) const;
  /// Throws InputError for the first cell that is infinite or too large. `block` starts at `first`.
  void check_cells(RowNumber first, TableView block) const;

  /// A sample's number in the sheet, as a row or as a column.
  [[nodiscard]] std::uint64_t number_of(RowNumber row) const {
    return transposed_ ? columns_[row] : row;
  }
  /// A feature's name, or else its number in the sheet.
  [[nodiscard]] std::string name_of(std::size_t feature) const {
    if (!transposed_) return sheet_.name_of(columns_[feature]);
    const std::string& name = features_.row_names[feature];
    return name.empty() ? std::to_string(feature) : name;
  }
  /// The same for every feature that counts in the distance.
  [[nodiscard]] Names compared_names() const;

 private:
  /// Calls `visit(feature, cells)` with each feature's cells for some samples.
  void visit_transposed(
      Range samples,
      const std::function<void(std::uint32_t, std::span<const double>)>& visit) const;

  const io::Sheet& sheet_;
  const Features& features_;
  std::vector<std::uint32_t> columns_;
  bool transposed_;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> time_columns_;
};

}  // namespace kinfill::schema
