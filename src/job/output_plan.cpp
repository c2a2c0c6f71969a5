#include "job/output_plan.hpp"

#include <fmt/format.h>

#include "kinfill/error.hpp"

namespace kinfill::job {

OutputPlan::OutputPlan(const Job& job, const schema::Source& input)
    : format(io::Format::of(job.output, input.sheet().format())) {
  const io::Sheet& sheet = input.sheet();
  const bool becomes_hdf5 = format.hdf5 && !sheet.format().hdf5;
  const auto refuse_special = [](const io::Path& file) {
    throw InputError(
        fmt::format("cannot write {} from scratch; name a .h5 or .csv file", file.string()));
  };
  if (format.is_special && becomes_hdf5) refuse_special(job.output);
  if (job.indicator && io::Format::of(*job.indicator, {}).is_special)
    refuse_special(*job.indicator);
  for (const auto& [file, what] : {std::pair{job.donors, "donors"}, {job.intervals, "intervals"}}) {
    if (const io::Format own = io::Format::of(file.value_or(""), {}); own.hdf5 || own.compressed)
      throw InputError(
          fmt::format("the {} are listed as plain text; name a .csv or .tsv file", what));
  }

  for (const std::uint32_t j : input.sheet_columns()) {
    if (!becomes_hdf5 || !sheet.columns()[j].beyond_doubles) continue;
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
