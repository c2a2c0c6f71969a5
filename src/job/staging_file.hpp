#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/gap_mask.hpp"
#include "io/fills.hpp"
#include "io/hdf5/wrapper/cell_type.hpp"
#include "io/shared_file.hpp"
#include "io/table_writer.hpp"
#include "job/workspace.hpp"
#include "schema/source.hpp"

namespace kinfill::job {

/// The file in which ranks put finished rows, row after row. The output's writer says what
/// they hold. With draws, it has a *layer* of all the rows for each.
///
/// Where only fills are wanted, a row that has none is left out, and the rows that are written with
/// it close up. So the file ends with each row's *shift*: how many places before its own it lies.
class StagingFile {
 public:
  /// Collective on `comm`. Claims the disk space, so that a lack of it shows before the search.
  StagingFile(const Collectives& comm, const Workspace& workspace, const schema::Source& input,
              const io::TableWriter::Staging& staging, std::size_t layers);

  [[nodiscard]] bool has_whole_rows() const { return has_whole_rows_; }
  [[nodiscard]] io::CellType cell_type() const { return type_; }

  /// Returns the fingerprint of what it wrote. `block` is spoiled.
  std::uint64_t write(std::size_t layer, RowNumber first_row, const GapMask& gaps, TableSpan block);
  /// The fingerprint of rows as they are in the file now, in all layers.
  [[nodiscard]] std::uint64_t read_fingerprint(Range rows) const;
  void sync() { writer_->sync(); }
  /// Lets reads see what ranks on other nodes have synced so far.
  void reopen() { reader_.emplace(path_, io::File::Mode::read); }

  /// Unless it has whole rows: the fills, by the rows and columns of the input's sheet. They can be
  /// read once they are all written, or at once if there are none.
  [[nodiscard]] io::Fills fills(std::span<const std::uint64_t> gaps, std::size_t layer) const;

 private:
  using Shift = std::uint32_t;
  static constexpr Shift kLeftOut = UINT32_MAX;

  [[nodiscard]] std::uint64_t row_bytes() const { return input_.columns() * type_.size; }
  [[nodiscard]] std::uint64_t shifts_offset() const {
    return layers_ * input_.rows() * row_bytes();
  }
  // These three count rows through all the layers.
  [[nodiscard]] std::vector<Shift> read_shifts(Range rows) const;
  /// Reads those rows that are in the file to the front of `bytes`, and returns how many they are.
  std::size_t read_stored(RowNumber first, std::span<const Shift> shifts,
                          std::span<std::byte> bytes) const;
  /// Of rows with these shifts, whose bytes are end to end in `stored`.
  [[nodiscard]] std::uint64_t fingerprint(RowNumber first, std::span<const Shift> shifts,
                                          const std::byte* stored) const;
  void read_fills(std::size_t layer, RowNumber first, TableSpan block) const;
  void read_fills_transposed(std::size_t layer, RowNumber first, TableSpan block) const;

  const schema::Source& input_;
  io::Path path_;
  std::size_t layers_;
  bool has_whole_rows_;
  io::CellType type_;
  std::uint64_t offset_ = 0;
  std::optional<io::SharedFile> writer_;
  std::optional<io::File> reader_;
};

}  // namespace kinfill::job
