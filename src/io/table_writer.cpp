#include "io/table_writer.hpp"

#include <fmt/format.h>

#include "io/csv/export.hpp"
#include "io/hdf5/write/export.hpp"
#include "io/views.hpp"

namespace kinfill::io {
namespace {

/// Writes the table anew, in another format than its own.
class ConvertingWriter final : public TableWriter {
 public:
  ConvertingWriter(const Sheet& sheet, const Format& format) : sheet_(sheet), format_(format) {}

  Remarks plan(const Collectives& /*comm*/, const Fills& /*fills*/, const Tick& /*tick*/) override {
    if (format_.hdf5) return {};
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
  if (format.hdf5 == sheet.format().hdf5) return sheet.make_copier(format, may_stage_whole_rows);
  return std::make_unique<ConvertingWriter>(sheet, format);
}

void export_sheet(const Collectives& comm, const Sheet& sheet, const Path& target,
                  const Format& format, bool flags, const Tick& tick) {
  if (format.hdf5) return h5::export_sheet(comm, sheet, target, flags, tick);
  csv::export_sheet(comm, sheet, target, format, tick);
}

}  // namespace kinfill::io
