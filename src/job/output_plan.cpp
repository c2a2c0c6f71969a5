#include "job/output_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/csv/csv_sheet.hpp"
#include "io/hdf5/hdf5_sheet.hpp"
#include "kinfill/error.hpp"

namespace kinfill::job {
namespace {

Assembly assembly_for(const io::Dataset& matrix) {
  if (!matrix.is_local()) return Assembly::replaced;
  if (matrix.offset() || matrix.rows() * matrix.columns() == 0) return Assembly::in_place;
  if (!matrix.chunk()) return Assembly::replaced;
  unsigned options = 0;  // The only one leaves partial chunks unfiltered.
  io::h5::check(H5Pget_chunk_opts(io::h5::Id(H5Dget_create_plist(matrix.id())), &options));
  return options == 0 && matrix.is_rewritable() ? Assembly::chunks : Assembly::replaced;
}

}  // namespace

OutputPlan::OutputPlan(const Job& job, const schema::Source& input) {
  const auto* text = dynamic_cast<const io::CsvSheet*>(&input.sheet());
  const auto* hdf5 = dynamic_cast<const io::Hdf5Sheet*>(&input.sheet());
  format = io::Format::of(job.output, {hdf5 != nullptr, text != nullptr && text->is_compressed()});
  const auto refuse_special = [](const io::Path& file) {
    throw InputError(
        fmt::format("cannot write {} from scratch; name a .h5 or .csv file", file.string()));
  };
  if (format.is_special && text != nullptr) refuse_special(job.output);
  if (job.indicator && io::Format::of(*job.indicator, {}).is_special)
    refuse_special(*job.indicator);
  if (const io::Format donor_log = io::Format::of(job.donors.value_or(""), {});
      donor_log.hdf5 || donor_log.compressed) {
    throw InputError("--donors writes plain text; name a .csv or .tsv file");
  }

  if (text != nullptr) assembly = format.hdf5 ? Assembly::converted : Assembly::spliced;
  for (const std::uint32_t j : input.sheet_columns()) {
    if (text == nullptr || !format.hdf5 || !text->columns()[j].beyond_doubles) continue;
    throw InputError(fmt::format(
        "{}: column {} holds an integer above 2^53, which would change as float64; write to a CSV "
        "file, or keep the column as text with --ignore {}",
        text->label(), io::cite(text->name_of(j)), j));
  }
  if (hdf5 == nullptr || !format.hdf5) return;

  const bool whole = !input.is_transposed() && input.columns() == hdf5->columns().size() &&
                     input.features().levels.empty() && !job.indicator;
  matrix = whole ? hdf5->plain_matrix() : nullptr;
  assembly = matrix != nullptr ? assembly_for(*matrix) : Assembly::patched;
}

}  // namespace kinfill::job
