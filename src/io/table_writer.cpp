#include "io/table_writer.hpp"

#include <fmt/format.h>

#include "io/csv/export.hpp"
#include "io/hdf5/write/export.hpp"
#include "io/parquet_plugin.hpp"
#include "io/views.hpp"

namespace kinfill::io {
namespace {

/// Writes the table anew, in another format than its own.
class ConvertingWriter final : public TableWriter {
 public:
  ConvertingWriter(const Sheet& sheet, Format format) : sheet_(sheet), format_(std::move(format)) {}

  Remarks plan(const Collectives& /*comm*/, const Fills& /*fills*/, const Tick& /*tick*/) override {
    if (sheet_.format().container == Container::text) return {};
    Remarks remarks{{"The output has only this table's columns, and nothing else from its file"}};
    for (std::size_t j = 0; j < sheet_.columns().size(); ++j) {
      if (sheet_.columns()[j].kind != Kind::other) continue;
      remarks.warnings.push_back(fmt::format("column {} cannot be read, and is not in the output",
                                             cite(sheet_.name_of(j))));
    }
    return remarks;
  }

  void write(const Collectives& comm, const Fills& fills, const Path& /*staged*/, const Path& draft,
             const Tick& tick) const override {
    export_sheet(comm, FilledView(sheet_, fills), draft, format_, false, tick);
  }

 private:
  const Sheet& sheet_;
  Format format_;
};

}  // namespace

std::unique_ptr<TableWriter> make_writer(const Sheet& sheet, const Format& format,
                                         bool may_stage_whole_rows) {
  if (format.container == sheet.format().container)
    return sheet.make_copier(format, may_stage_whole_rows);
  return std::make_unique<ConvertingWriter>(sheet, format);
}

void export_sheet(const Collectives& comm, const Sheet& sheet, const Path& target,
                  const Format& format, bool flags, const Tick& tick) {
  if (format.container == Container::hdf5)
    return h5::export_sheet(comm, sheet, target, flags, tick);
  if (format.container == Container::parquet)
    return parquet_plugin().export_sheet(comm, sheet, target, tick);
  csv::export_sheet(comm, sheet, target, format, tick);
}

}  // namespace kinfill::io
