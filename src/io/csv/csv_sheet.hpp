#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/csv/census.hpp"
#include "io/csv/dialect.hpp"
#include "io/csv/mixed_cells.hpp"
#include "io/csv/pieces.hpp"
#include "io/sheet.hpp"

namespace kinfill::io {

/// A table in a text file, which may be gzipped. Its bytes are never decoded, so any encoding that
/// extends ASCII passes through.
class CsvSheet final : public Sheet {
 public:
  CsvSheet(const Path& file, csv::DialectOptions given, const Flags& flags);

  void settle(const Collectives& comm, Markers markers, const Tick& tick) override;
  void read(RowNumber first, ColumnNumbers columns, TableSpan block) const override;
  void read_limits(RowNumber first, ColumnNumbers columns, TableSpan block) const override;
  [[nodiscard]] std::vector<std::string> read_text(Range rows, ColumnNumbers columns,
                                                   Wording wording) const override;
  [[nodiscard]] Range take_text_rows(Range& rest, std::size_t columns) const override;
  [[nodiscard]] std::vector<std::uint64_t> count_gaps(const Collectives& comm,
                                                      ColumnNumbers columns,
                                                      const Tick& tick) const override;
  [[nodiscard]] std::string place_of(RowNumber row) const override;

  [[nodiscard]] std::unique_ptr<TableWriter> make_copier(const Format& format,
                                                         bool may_stage_whole_rows) const override;

 private:
  class Copier;
  using Record = std::span<const csv::Field>;

  void cut_pieces(const Collectives& comm, const Tick& tick);
  [[nodiscard]] std::vector<csv::Census> take_census(Range own, std::span<std::uint64_t> row_counts,
                                                     const Tick& tick);
  [[nodiscard]] std::map<std::uint32_t, csv::MixedCells> look_at_mixed(
      const Collectives& comm, std::span<const csv::Census> census, const Tick& tick);
  void judge_columns(std::span<const csv::Census> census,
                     const std::map<std::uint32_t, csv::MixedCells>& mixed);
  void describe_layout();
  [[nodiscard]] Range pieces_with(Range rows) const;
  void visit_pieces(csv::TextFile& file, Range which,
                    const std::function<void(const csv::Passage&)>& visit) const {
    csv::visit_pieces(file, label_, columns_.size(), pieces_, which, visit);
  }
  void visit_rows(csv::TextFile& file, Range rows,
                  const std::function<void(RowNumber, Record)>& visit) const;
  [[nodiscard]] std::string level_in(std::size_t column, std::string_view text) const;

  csv::DialectOptions given_;
  csv::Dialect dialect_;
  Markers markers_;
  std::vector<csv::Piece> pieces_;
  std::uint64_t repeated_headers_ = 0;
  std::vector<char> marks_;          ///< Each column's decimal mark.
  std::vector<std::uint64_t> gaps_;  ///< In each column.
  // Numbers and text are often read from the same rows in turn, and neither reader need go back.
  mutable csv::TextFile for_numbers_;
  mutable csv::TextFile for_text_;
};

}  // namespace kinfill::io
