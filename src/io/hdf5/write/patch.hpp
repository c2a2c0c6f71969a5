#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5/read/hdf5_sheet.hpp"
#include "io/table_writer.hpp"

namespace kinfill::io {

/// Puts fills into a copy of any HDF5 table. Only one process may write a file through the library,
/// so where it can, it has all ranks write cells in place, or encode chunks.
class Patch final : public TableWriter {
 public:
  explicit Patch(const Hdf5Sheet& sheet) : sheet_(sheet) {}

  /// Also throws unless every observed cell will keep its value.
  Remarks plan(const Collectives& comm, const Fills& fills, const Tick& tick) override;
  void write(const Collectives& comm, const Fills& fills, const Path& staged, const Path& draft,
             const Tick& tick) const override;

 private:
  enum class Way : std::uint8_t { library, in_place, chunks };
  struct Step {
    const Layout::Part* part;
    std::vector<std::size_t> targets;
    bool widens = false;  ///< To float64.
    Way way = Way::library;
  };

  [[nodiscard]] static Way way_for(const Step& step);
  void plan_step(Step& step, std::span<const Fills::Target> targets, Remarks& remarks) const;
  /// Writes all that must go through the library.
  void apply(const Path& copy, const Fills& fills, const Tick& tick) const;
  void write_rows(const Step& step, const Fills& fills, Range rows, TableView block, hid_t copy,
                  hid_t dataset) const;
  void write_chunks(const Collectives& comm, const Step& step, const Fills& fills, const Path& copy,
                    const Tick& tick) const;
  void write_in_place(const Collectives& comm, const Fills& fills, const Path& copy,
                      const Tick& tick) const;
  /// Puts `block`, the fills of `rows`, among the elements, or in `wide` if the step widens. Says
  /// whether there were any.
  bool put_fills(const Step& step, const Fills& fills, Range rows, TableView block,
                 Elements& elements, std::span<double> wide = {}, Elements* mask = nullptr) const;
  /// How many rows to take at once through the steps that go this way. Zero if there are none.
  [[nodiscard]] std::uint64_t rows_at_once(Way way, const Fills& fills) const;

  const Hdf5Sheet& sheet_;
  std::vector<Step> steps_;
};

}  // namespace kinfill::io
