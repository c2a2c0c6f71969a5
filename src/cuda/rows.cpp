#include "cuda/rows.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "cuda/kernels/kernels.hpp"

namespace kinfill::cuda {

Uploader::Uploader(std::size_t columns) {
  constexpr std::size_t kBufferBytes = 8 * kMiB;
  const std::size_t row_bytes = DeviceRows{.columns = columns}.stride() * sizeof(double);
  rows_at_once_ = fit_count(kBufferBytes, row_bytes);
  for (Staging& buffer : buffers_) {
    void* cells = nullptr;
    check(cudaMallocHost(&cells, rows_at_once_ * row_bytes));
    buffer.cells.reset(static_cast<double*>(cells));
    cudaEvent_t sent = nullptr;
    check(cudaEventCreateWithFlags(&sent, cudaEventDisableTiming));
    buffer.sent.reset(sent);
  }
}

void Uploader::send(const RowAt& row_at, const DeviceRows& rows, const Stream& stream) {
  const std::size_t stride = rows.stride();
  for (Range rest{0, rows.count}; !rest.empty();) {
    const Range part = rest.take(rows_at_once_);
    std::swap(buffers_[0], buffers_[1]);
    const Staging& buffer = buffers_[0];
    check(cudaEventSynchronize(buffer.sent.get()));
    parallel_for(part.size(), stride, [&](std::size_t i) {
      std::ranges::copy(row_at(part.begin + i), buffer.cells.get() + i * stride);
    });
    check(cudaMemcpyAsync(rows.cells + part.begin * stride, buffer.cells.get(),
                          part.size() * stride * sizeof(double), cudaMemcpyHostToDevice,
                          stream.get()));
    check(cudaEventRecord(buffer.sent.get(), stream.get()));
  }
}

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
