#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/hdf5/read/hdf5_sheet.hpp"
#include "io/table_writer.hpp"

namespace kinfill::io {

/// Puts fills into a copy of any HDF5 table, through the library, and so in one process.
class Patch final : public TableWriter {
 public:
  explicit Patch(const Hdf5Sheet& sheet) : sheet_(sheet) {}

  /// Also throws unless every observed cell will keep its value.
  Remarks plan(const Collectives& comm, const Fills& fills, const Tick& tick) override;
  void write(const Collectives& comm, const Fills& fills, const Path& staged, const Path& draft,
             const Tick& tick) const override;

 private:
  struct Step {
    const Layout::Part* part;
    std::vector<std::size_t> targets;
    bool widens = false;  ///< To float64.
  };

  void plan_step(Step& step, std::span<const Fills::Target> targets, Remarks& remarks) const;
  void apply(const Path& copy, const Fills& fills, const Tick& tick) const;
  void write_rows(const Step& step, const Fills& fills, Range rows, TableView block, hid_t copy,
                  hid_t dataset) const;

  const Hdf5Sheet& sheet_;
  std::vector<Step> steps_;
};

}  // namespace kinfill::io
