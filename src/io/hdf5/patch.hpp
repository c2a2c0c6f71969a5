#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/fills.hpp"
#include "io/hdf5/hdf5_sheet.hpp"

namespace kinfill::io {

/// Puts fills into a copy of any HDF5 table, through the library, and so in one process.
class Patch {
 public:
  /// Collective on `comm`. Plans it, and throws InputError unless every fill will have a place and
  /// every observed cell will keep its value.
  Patch(const Collectives& comm, const Hdf5Sheet& sheet, std::span<const Fills::Target> targets,
        const Tick& tick);

  /// What becomes of the integers.
  [[nodiscard]] const std::vector<std::string>& remarks() const { return remarks_; }
  /// The datasets that will be written.
  [[nodiscard]] std::vector<const Dataset*> datasets() const;

  void apply(const Path& copy, const Fills& fills, const Tick& tick) const;

 private:
  struct Step {
    const Layout::Part* part;
    std::vector<std::size_t> targets;
    bool widens = false;  ///< To float64.
  };

  void plan(Step& step, std::span<const Fills::Target> targets);
  void write_rows(const Step& step, const Fills& fills, Range rows, TableView block, hid_t copy,
                  hid_t dataset) const;

  const Hdf5Sheet& sheet_;
  std::vector<Step> steps_;
  std::vector<std::string> remarks_;
};

}  // namespace kinfill::io
