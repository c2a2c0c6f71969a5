#include "cuda/uploader.hpp"

#include <algorithm>

#include "core/parallel.hpp"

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
    const Range some = rest.take(rows_at_once_);
    std::swap(buffers_[0], buffers_[1]);
    const Staging& buffer = buffers_[0];
    check(cudaEventSynchronize(buffer.sent.get()));
    parallel_for(some.size(), stride, [&](std::size_t i) {
      std::ranges::copy(row_at(some.begin + i), buffer.cells.get() + i * stride);
    });
    check(cudaMemcpyAsync(rows.cells + some.begin * stride, buffer.cells.get(),
                          some.size() * stride * sizeof(double), cudaMemcpyHostToDevice,
                          stream.get()));
    check(cudaEventRecord(buffer.sent.get(), stream.get()));
  }
}

}  // namespace kinfill::cuda
