#include "io/hdf5/write/matrix_writer.hpp"
#include "io/hdf5/write/patch.hpp"

namespace kinfill::io {

std::unique_ptr<TableWriter> Hdf5Sheet::make_copier(const Format& /*format*/,
                                                    bool may_stage_whole_rows) const {
  if (may_stage_whole_rows && plain_matrix_ != nullptr)
    return std::make_unique<MatrixWriter>(*plain_matrix_);
  return std::make_unique<Patch>(*this);
}

}  // namespace kinfill::io
