#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/fills.hpp"
#include "io/hdf5/wrapper/cell_type.hpp"

namespace kinfill::io {

/// Makes the output from a sheet and its finished rows. What takes a `comm` is collective on it.
class TableWriter {
 public:
  /// How rows are to be staged for it.
  struct Staging {
    /// Whether it needs every cell. If not, a row has only its fills, with NaN in place of the
    /// rest.
    bool whole_rows = false;
    CellType type{};
    /// Set if the staging file itself becomes the output: where in it the rows start.
    std::optional<std::uint64_t> output_offset{};
    bool copies_rows = false;  ///< The output needs room for them besides a copy of the input.
  };

  /// What the user should know of the output.
  struct Remarks {
    std::vector<std::string> notes{};
    std::vector<std::string> warnings{};
  };

  virtual ~TableWriter() = default;

  [[nodiscard]] virtual Staging staging() const { return {}; }
  /// Comes before the search. Throws InputError unless these fills will have a place.
  virtual Remarks plan(const Collectives& /*comm*/, const Fills& /*fills*/, const Tick& /*tick*/) {
    return {};
  }
  /// Writes the output to `draft`, which is a folder for a copy of one. It is made from `fills` or
  /// from the whole rows in the file `staged`. The two paths are the same if there is an
  /// `output_offset`.
  virtual void write(const Collectives& comm, const Fills& fills, const Path& staged,
                     const Path& draft, const Tick& tick) const = 0;
};

/// The writer that turns `sheet` into a file of `format`: a copy with the gaps filled if that is
/// the sheet's own, or else a new file. `may_stage_whole_rows` says that all its columns are in use
/// as numbers, and that nothing else will need the fills alone.
[[nodiscard]] std::unique_ptr<TableWriter> make_writer(const Sheet& sheet, const Format& format,
                                                       bool may_stage_whole_rows);

/// Collective on `comm`. Writes any sheet as a new file. With `flags`, its cells are all 0 or 1.
void export_sheet(const Collectives& comm, const Sheet& sheet, const Path& target,
                  const Format& format, bool flags, const Tick& tick);

}  // namespace kinfill::io
