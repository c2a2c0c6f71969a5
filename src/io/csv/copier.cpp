#include <algorithm>

#include "io/csv/csv_sheet.hpp"
#include "io/csv/text_writer.hpp"
#include "io/number.hpp"
#include "io/table_writer.hpp"

namespace kinfill::io {

/// Writes text files again, with nothing changed but the filled cells.
class CsvSheet::Copier final : public TableWriter {
 public:
  Copier(const CsvSheet& sheet, Format format) : sheet_(sheet), format_(std::move(format)) {}

  void write(const Collectives& comm, const Fills& fills, const Path& /*staged*/, const Path& draft,
             const Tick& tick) const override {
    std::vector<std::uint64_t> sizes(sheet_.files_.size());
    for (const csv::Piece& piece : sheet_.pieces_) sizes[piece.file] += piece.bytes.size();
    write_copies(comm, sheet_.parts_, sizes, draft, tick,
                 std::bind_front(&Copier::write_file, this, std::cref(fills)));
  }

 private:
  void write_file(const Fills& fills, std::size_t file, Appender& copy, const Tick& tick) const;
  [[nodiscard]] std::string splice(const csv::Passage& passage, const Fills& fills) const;

  const CsvSheet& sheet_;
  Format format_;
};

void CsvSheet::Copier::write_file(const Fills& fills, std::size_t file, Appender& copy,
                                  const Tick& tick) const {
  // A lone file's reader knows where to enter it. Those of a folder are copied side by side.
  const bool is_lone = !sheet_.parts_.folder;
  csv::PieceReader own(sheet_.parts_);
  csv::PieceReader& reader = is_lone ? sheet_.for_numbers_ : own;
  csv::Packing packing = together(copy.comm(), [&] { return reader.open(file).packing(); });
  if (is_lone) packing.compression = format_.compression;

  const auto head = [&] {
    return std::string(reader.open(file).read({0, sheet_.first_rows_at_[file]}));
  };
  const Range pieces = sheet_.pieces_of_file(file);
  const auto make = [&](Range some) {
    tick();
    const Range which{pieces.begin + some.begin, pieces.begin + some.end};
    std::vector<std::string> parts(some.size());
    sheet_.visit_pieces(reader, which, [&](const csv::Passage& passage) {
      parts[passage.number - which.begin] = splice(passage, fills);
    });
    return parts;
  };
  csv::write_parts(copy, packing, is_lone ? format_.member : copy.path().stem().string(), head,
                   pieces.size(), make);
}

std::string CsvSheet::Copier::splice(const csv::Passage& passage, const Fills& fills) const {
  const Table block = fills.read(passage.piece.rows);
  if (kinfill::count_gaps(block.view().cells()) == block.view().cells().size())
    return std::string(passage.text);

  std::string out;
  out.reserve(passage.text.size() * 5 / 4);
  const char* copied = passage.text.data();
  std::string text;
  passage.for_each_row(sheet_.dialect_, [&](RowNumber row, Record record) {
    if (row >= passage.piece.rows.end || record.size() < sheet_.columns_.size())
      return;  // It has changed.
    const auto cells = block.view()[row - passage.piece.rows.begin];
    for (std::size_t j = 0; j < cells.size(); ++j) {
      if (is_gap(cells[j])) continue;
      const std::size_t column = fills.targets[j].column;
      text.clear();
      if (fills.targets[j].levels == nullptr) {
        append_number(text, cells[j], sheet_.marks_[column]);
      } else {
        text = fills.level(j, cells[j]);
        if (sheet_.columns_[column].kind == Kind::number && parse_number(text)) {
          std::ranges::replace(text, '.', sheet_.marks_[column]);
        }
      }
      const csv::Field& field = record[column];
      out.append(copied, field.raw.data());
      csv::append_field(out, text, sheet_.dialect_.separator, field.quoted());
      copied = field.raw.end();
    }
  });
  return out.append(copied, passage.text.end());
}

std::unique_ptr<TableWriter> CsvSheet::make_copier(const Format& format,
                                                   bool /*may_stage_whole_rows*/) const {
  return std::make_unique<Copier>(*this, format);
}

}  // namespace kinfill::io
