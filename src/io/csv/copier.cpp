#include <algorithm>

#include "io/csv/csv_sheet.hpp"
#include "io/csv/text_writer.hpp"
#include "io/number.hpp"
#include "io/table_writer.hpp"

namespace kinfill::io {

/// Writes a text file again, with nothing changed but the filled cells.
class CsvSheet::Copier final : public TableWriter {
 public:
  Copier(const CsvSheet& sheet, bool compress) : sheet_(sheet), compress_(compress) {}

  void write(const Collectives& comm, const Fills& fills, const Path& /*staged*/, const Path& draft,
             const Tick& tick) const override {
    csv::TextFile& file = sheet_.for_numbers_;
    const auto head = [&] { return std::string(file.read({0, sheet_.dialect_.first_row_at})); };
    csv::write_parts(comm, draft, compress_, head, sheet_.pieces_.size(), [&](Range some) {
      tick();
      std::vector<std::string> parts(some.size());
      sheet_.visit_pieces(file, some, [&](const csv::Passage& passage) {
        parts[passage.number - some.begin] = splice(passage, fills);
      });
      return parts;
    });
  }

 private:
  [[nodiscard]] std::string splice(const csv::Passage& passage, const Fills& fills) const;

  const CsvSheet& sheet_;
  bool compress_;
};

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
  return std::make_unique<Copier>(*this, format.compressed);
}

}  // namespace kinfill::io
