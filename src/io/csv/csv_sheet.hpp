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

/// A table in a text file, or in a folder of them with the same columns. Only UTF-16 is decoded, so
/// any encoding that extends ASCII passes through.
class CsvSheet final : public Sheet {
 public:
  CsvSheet(TableFiles files, csv::DialectOptions given, const Flags& flags);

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

  [[nodiscard]] csv::Dialect sniff(csv::TextFile& file, const csv::DialectOptions& given) const;
  [[nodiscard]] std::uint64_t find_first_row(std::size_t number, csv::TextFile& file) const;
  [[nodiscard]] std::vector<csv::Piece> cut_file(const Collectives& comm, csv::TextFile& file,
                                                 std::uint64_t first_row_at,
                                                 const Tick& tick) const;
  void cut_lone_file(const Collectives& comm, const Tick& tick);
  void cut_folder(const Collectives& comm, const Tick& tick);
  [[nodiscard]] std::vector<csv::Census> take_census(Range own, std::span<std::uint64_t> row_counts,
                                                     const Tick& tick);
  [[nodiscard]] std::map<std::uint32_t, csv::MixedCells> look_at_mixed(
      const Collectives& comm, std::span<const csv::Census> census, const Tick& tick);
  void judge_columns(std::span<const csv::Census> census,
                     const std::map<std::uint32_t, csv::MixedCells>& mixed);
  void keep_to_mark(std::uint32_t column, const csv::Census& cells,
                    csv::EarlierText::Column& earlier);
  void describe_layout();
  [[nodiscard]] Range pieces_with(Range rows) const;
  [[nodiscard]] Range pieces_of_file(std::size_t file) const;
  void visit_pieces(csv::PieceReader& reader, Range which,
                    const std::function<void(const csv::Passage&)>& visit) const {
    reader.visit(columns_.size(), pieces_, which, visit);
  }
  void visit_rows(csv::PieceReader& reader, Range rows,
                  const std::function<void(RowNumber, Record)>& visit) const;
  [[nodiscard]] std::string level_in(std::size_t column, std::string_view text) const;

  TableFiles parts_;
  csv::DialectOptions given_;
  std::size_t largest_file_ = 0;  ///< It shows the most, so the dialect is taken from it.
  csv::Dialect dialect_;
  std::string head_;  ///< Of a folder: the text above the first row of that file.
  std::vector<std::uint64_t> first_rows_at_;  ///< In each file, in bytes.
  Markers markers_;
  std::vector<csv::Piece> pieces_;
  std::uint64_t repeated_headers_ = 0;
  std::vector<char> marks_;          ///< Each column's decimal mark.
  std::vector<std::uint64_t> gaps_;  ///< In each column.
  // Numbers and text are often read from the same rows in turn, and neither reader need go back.
  mutable csv::PieceReader for_numbers_{parts_};
  mutable csv::PieceReader for_text_{parts_};
};

}  // namespace kinfill::io
