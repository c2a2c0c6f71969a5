#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "io/parquet/source_file.hpp"
#include "io/sheet.hpp"

namespace kinfill::io::pq {

/// A table in a Parquet file, or in a folder of them with the same columns.
class ParquetSheet final : public Sheet {
 public:
  ParquetSheet(TableFiles files, const Flags& flags);

  void settle(const Collectives& comm, Markers markers, const Tick& tick) override;
  void read(RowNumber first, ColumnNumbers columns, TableSpan block) const override;
  [[nodiscard]] std::vector<std::string> read_text(Range rows, ColumnNumbers columns,
                                                   Wording wording) const override;
  [[nodiscard]] std::string place_of(RowNumber row) const override;
  [[nodiscard]] std::unique_ptr<TableWriter> make_copier(const Format& format,
                                                         bool may_stage_whole_rows) const override;

 private:
  class Copier;

  /// A row group that has rows.
  struct Group {
    std::size_t file;
    int number;  ///< In its file.
    Range rows;
    std::uint64_t bytes;  ///< Encoded, but not compressed.
  };
  /// How far a column has been read. A row group may be far too large to decode at once.
  struct Cursor {
    const Group* group = nullptr;
    RowNumber row = 0;
    std::shared_ptr<parquet::ColumnReader> reader;
  };

  void add_source(SourceFile source);
  void describe_columns();
  /// Sets `blank` from the statistics of a column. False if they show that doubles hold it exactly.
  bool survey_column(std::uint32_t column);
  void find_large_integers(const Collectives& comm, ColumnNumbers columns, const Tick& tick);

  /// Calls `visit(group, part)` for parts of `rows` that each lie in one group, and are no longer
  /// than `at_once`.
  void visit_parts(Range rows, std::uint64_t at_once,
                   const std::function<void(const Group&, Range)>& visit) const;
  /// Within that, calls `visit(i, type, cell)` for each row of `part`. Threads may each take a
  /// column.
  template <class Visit>
  void visit_cells(const Group& group, Range part, std::uint32_t column, const Visit& visit) const;
  template <class Cell>
  [[nodiscard]] bool is_marked(std::uint32_t column, const ColumnType& type,
                               const Cell& cell) const;

  TableFiles parts_;
  std::vector<SourceFile> sources_;
  std::vector<Group> groups_;
  Markers markers_;
  mutable std::size_t open_file_ = 0;
  mutable SourceFile::Open open_;
  mutable std::vector<Cursor> cursors_;
};

}  // namespace kinfill::io::pq
