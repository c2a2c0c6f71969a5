#include "cuda/row_store.hpp"

#include "cuda/kernels/kernels.hpp"

namespace kinfill::cuda {

std::size_t RowStore::bytes_per_row(std::size_t columns) {
  const DeviceRows row{.columns = columns};
  return row.stride() * sizeof(double) + row.words() * sizeof(bits::Word) +
         row.chunks() * kChunkVectors * sizeof(CodeVector);
}

DeviceRows RowStore::load(std::size_t count, std::size_t columns, const RowAt& row_at,
                          Uploader& uploader, const Stream& stream) {
  static_assert(kTileQueries % kTileDonors == 0);  // So whole tiles of either kind fit.
  DeviceRows rows{.count = count, .columns = columns};
  rows.cells = cells_.reserve(count * rows.stride());
  rows.observed = observed_.reserve(count * rows.words());
  rows.codes = codes_.reserve(round_up(count, kTileQueries) * rows.chunks() * kChunkVectors);
  uploader.send(row_at, rows, stream);
  mark_observed(rows, stream);
  return rows;
}

}  // namespace kinfill::cuda
