#include "io/csv/export.hpp"

#include "core/parallel.hpp"
#include "io/csv/splitter.hpp"
#include "io/csv/text_writer.hpp"
#include "io/number.hpp"

namespace kinfill::io::csv {

void export_sheet(const Collectives& comm, const Sheet& sheet, const Path& target,
                  const Format& format, const Tick& tick) {
  const auto as_text = [](const Column& column) {
    return column.kind != Kind::number || column.whole;
  };
  std::vector<const Column*> written;
  std::vector<std::uint32_t> reals;
  std::vector<std::uint32_t> texts;
  for (std::uint32_t j = 0; j < sheet.columns().size(); ++j) {
    const Column& column = sheet.columns()[j];
    if (column.kind == Kind::other) continue;
    written.push_back(&column);
    (as_text(column) ? texts : reals).push_back(j);
  }
  const auto end_field = [&](std::string& out, const Column* column) {
    out += column == written.back() ? '\n' : format.separator;
  };

  const auto head = [&] {
    std::string out;
    for (const Column* column : sheet.has_names() ? written : decltype(written){}) {
      append_inert(out, column->name, format.separator);
      end_field(out, column);
    }
    return out;
  };
  // A rank has several parts in hand at once, so each has only a share of the text that fits.
  constexpr std::uint64_t kPartsInText = 8;
  Range all{0, sheet.rows()};
  const std::uint64_t text_rows = sheet.take_text_rows(all, 1).size();
  const std::uint64_t part_rows =
      std::min(fit_count(1 << 15, written.size()),
               texts.empty() || all.empty() ? UINT64_MAX : fit_count(text_rows, kPartsInText));
  Appender file(comm, target);
  write_parts(file, {format.compression}, format.member, head, divide_up(sheet.rows(), part_rows),
              [&](Range some) {
                tick();
                std::vector<std::string> parts(some.size());
                if (some.empty()) return parts;
                const Range rows =
                    Range{some.begin * part_rows, sheet.rows()}.take(some.size() * part_rows);
                Table numbers(rows.size(), reals.size());
                if (!reals.empty()) sheet.read(rows.begin, reals, numbers.span());
                const auto words = texts.empty() ? std::vector<std::string>{}
                                                 : sheet.read_text(rows, texts, Wording::as_is);
                parallel_pieces(rows.size(), part_rows, [&](Range own) {
                  std::string& out = parts[own.begin / part_rows];
                  const double* number = numbers.view()[own.begin].data();
                  const std::string* word = words.data() + own.begin * texts.size();
                  for (std::size_t row = own.begin; row < own.end; ++row) {
                    for (const Column* column : written) {
                      // An empty line would be no row, so a gap among numbers is spelled out.
                      const bool gap = as_text(*column)
                                           ? word->empty() && column->kind == Kind::number
                                           : is_gap(*number);
                      if (gap) out += "NaN";
                      if (as_text(*column)) {
                        append_inert(out, *word++, format.separator);
                      } else if (const double cell = *number++; !gap) {
                        append_number(out, cell);
                      }
                      end_field(out, column);
                    }
                  }
                });
                return parts;
              });
  file.sync();
}

}  // namespace kinfill::io::csv
