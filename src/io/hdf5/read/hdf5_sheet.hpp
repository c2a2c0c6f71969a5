#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/hdf5/read/layout.hpp"
#include "io/sheet.hpp"

namespace kinfill::io {

/// Throws InputError if it cannot be opened.
[[nodiscard]] h5::Id open_hdf5(const Path& file);

/// A table in an HDF5 file.
class Hdf5Sheet final : public Sheet {
 public:
  /// `dataset` is empty for the file's only table.
  Hdf5Sheet(const Path& file, const std::string& dataset, const Flags& flags);

  void settle(const Collectives& comm, Markers markers, const Tick& tick) override;
  void read(RowNumber first, ColumnNumbers columns, TableSpan block) const override;
  [[nodiscard]] std::vector<std::string> read_text(Range rows, ColumnNumbers columns,
                                                   Wording wording) const override;
  [[nodiscard]] std::unique_ptr<TableWriter> make_copier(const Format& format,
                                                         bool may_stage_whole_rows) const override;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// The number in a stored cell of this column; NaN if the file or the user marks it as a gap.
  [[nodiscard]] double load(std::uint32_t column, const std::byte* cell) const;

 private:
  /// Some columns of one part, and their places among those asked for.
  using Wanted = std::vector<std::pair<std::uint32_t, std::size_t>>;
  /// Calls `visit(part, wanted, rows, elements)` for stretches of each part that has some of
  /// `columns`.
  void visit_parts(
      Range rows, ColumnNumbers columns,
      const std::function<void(const Layout::Part&, const Wanted&, Range, Elements&)>& visit) const;
  void read_plain(RowNumber first, TableSpan block) const;

  Layout layout_;
  Markers markers_;
  /// The dataset, if the table is one matrix of floats, stored row by row, with only NaN for a gap.
  const Dataset* plain_matrix_ = nullptr;
};

}  // namespace kinfill::io
