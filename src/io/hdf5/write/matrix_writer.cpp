#include "io/hdf5/write/matrix_writer.hpp"

#include "io/copy.hpp"
#include "io/hdf5/write/chunks.hpp"
#include "io/hdf5/write/plain_dataset.hpp"
#include "io/hdf5/write/replace.hpp"

namespace kinfill::io {

MatrixWriter::MatrixWriter(const Dataset& matrix) : matrix_(matrix), way_(way_for(matrix)) {}

MatrixWriter::Way MatrixWriter::way_for(const Dataset& matrix) {
  if (!matrix.is_local()) return Way::replaced;
  if (matrix.offset() || matrix.rows() * matrix.columns() == 0) return Way::in_place;
  return can_rewrite_chunks(matrix) ? Way::chunks : Way::replaced;
}

TableWriter::Staging MatrixWriter::staging() const {
  Staging staging{.whole_rows = true,
                  .type = CellType::of(matrix_.type()).value(),
                  .copies_rows = way_ == Way::replaced};
  if (way_ == Way::in_place) staging.output_offset = matrix_.offset().value_or(0);
  return staging;
}

TableWriter::Remarks MatrixWriter::plan(const Collectives& /*comm*/, const Fills& /*fills*/,
                                        const Tick& /*tick*/) {
  Remarks remarks;
  warn_of_lost_filters(matrix_, remarks.warnings);
  return remarks;
}

void MatrixWriter::write(const Collectives& comm, const Fills& /*fills*/, const Path& staged,
                         const Path& draft, const Tick& tick) const {
  const Path& input = matrix_.file();
  const std::uint64_t cell_bytes = matrix_.rows() * matrix_.row_bytes();
  if (way_ == Way::in_place) {
    const std::uint64_t start = matrix_.offset().value_or(0);
    const std::uint64_t size = together(comm, [&] { return std::filesystem::file_size(input); });
    copy_together(comm, input, {0, start}, draft, 0, tick);
    return copy_together(comm, input, {start + cell_bytes, size}, draft, start + cell_bytes, tick);
  }
  copy_file(comm, input, draft, tick);
  if (way_ == Way::chunks) {
    const File rows = together(comm, [&] { return File(staged, File::Mode::read); });
    const auto read = [&](Range some, std::span<std::byte> cells) {
      rows.read(some.begin * matrix_.row_bytes(), cells);
    };
    return rewrite_chunks(comm, matrix_, {read, fit_count(kMiB, matrix_.row_bytes())}, draft, tick);
  }
  const auto offset =
      on_root(comm, [&] { return std::vector{replace_with_plain(draft, matrix_)}; });
  copy_together(comm, staged, {0, cell_bytes}, draft, offset.front(), tick);
}

}  // namespace kinfill::io
