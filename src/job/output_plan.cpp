#include "job/output_plan.hpp"

#include <fmt/format.h>

#include "io/parquet_plugin.hpp"
#include "job/destination.hpp"
#include "kinfill/error.hpp"

namespace kinfill::job {
namespace {

/// A folder is replaced with all that is in it.
void check_folder(const io::Path& output, const Job& job, const schema::Tables& tables) {
  if (std::filesystem::exists(output)) {
    for (const io::Path& input : tables.files()) check_outside(input, output);
  }
  for (const auto& side : {job.indicator, job.donors, job.intervals, job.summary, job.report}) {
    if (side) check_outside(*side, output);
  }
  check_has_only_copies(output, tables.input().sheet());
}

}  // namespace

OutputPlan::OutputPlan(const Job& job, const schema::Tables& tables)
    : format(io::Format::of(job.output, tables.input().sheet().format())) {
  const schema::Source& input = tables.input();
  const io::Sheet& sheet = input.sheet();
  const bool converts = format.container != sheet.format().container;
  is_folder = sheet.folder() && !converts;
  for (std::size_t place = 0; is_folder && place < job.output_count(); ++place)
    check_folder(job.output_at(place), job, tables);
  // Parquet's folders are often named as files are, and so are Spark's of text.
  if (is_folder && format.container == io::Container::text && io::Format::named_in(job.output) &&
      job.output.extension() != (*sheet.folder() / "").parent_path().extension()) {
    throw InputError(fmt::format(
        "the copy of a folder is a folder, but {} is named as a file; leave out its extension",
        job.output.string()));
  }
  for (const io::Format& each : {format, io::Format::of(job.indicator.value_or(""), {})}) {
    if (each.container == io::Container::parquet) static_cast<void>(io::parquet_plugin());
  }
  const auto refuse_special = [](const io::Path& file) {
    throw InputError(
        fmt::format("cannot write {} from scratch; name a .h5 or .csv file", file.string()));
  };
  if (format.is_special && converts) refuse_special(job.output);
  if (job.indicator && io::Format::of(*job.indicator, {}).is_special)
    refuse_special(*job.indicator);
  for (const auto& [file, what] : {std::pair{job.donors, "donors"}, {job.intervals, "intervals"}}) {
    if (const io::Format own = io::Format::of(file.value_or(""), {});
        own.container != io::Container::text || own.compression != io::Compression::none)
      throw InputError(
          fmt::format("the {} are listed as plain text; name a .csv or .tsv file", what));
  }

  const bool becomes_doubles = converts && format.container != io::Container::text;
  for (const std::uint32_t j : input.sheet_columns()) {
    if (!becomes_doubles || !sheet.columns()[j].beyond_doubles) continue;
    throw InputError(fmt::format(
        "{}: column {} holds an integer above 2^53, which would change as float64; write to a CSV "
        "file, or keep the column as text with {} {}",
        sheet.label(), io::cite(sheet.name_of(j)), sheet.flags().ignore, j));
  }

  const bool whole = !input.is_transposed() && input.columns() == sheet.columns().size() &&
                     input.features().levels.empty() && !job.indicator && job.draws == 0;
  writer = io::make_writer(sheet, format, whole);
}

}  // namespace kinfill::job
