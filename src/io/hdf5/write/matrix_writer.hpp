#pragma once

#include "io/hdf5/wrapper/dataset.hpp"
#include "io/table_writer.hpp"

namespace kinfill::io {

/// Copies a file whose table is one matrix of floats, from whole rows in the matrix's own type. The
/// ranks share the copying and the compressing.
class MatrixWriter final : public TableWriter {
 public:
  explicit MatrixWriter(const Dataset& matrix);

  [[nodiscard]] Staging staging() const override;
  Remarks plan(const Collectives& comm, const Fills& fills, const Tick& tick) override;
  void write(const Collectives& comm, const Fills& fills, const Path& staged, const Path& draft,
             const Tick& tick) const override;

 private:
  enum class Way : std::uint8_t {
    in_place,  ///< The rows are staged where they lie in the input, and its other bytes copied in.
    chunks,    ///< A copy of the input gets new chunks.
    replaced,  ///< A copy of the input gets a new, contiguous dataset.
  };
  [[nodiscard]] static Way way_for(const Dataset& matrix);

  const Dataset& matrix_;
  Way way_;
};

}  // namespace kinfill::io
