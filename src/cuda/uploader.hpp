#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "cuda/kernels/layout.hpp"
#include "cuda/runtime.hpp"

namespace kinfill::cuda {

/// Gives the cells of row i. Many threads call it at once, and once for each row.
using RowAt = std::function<std::span<const double>(std::size_t)>;

/// Sends scattered rows to the GPU. The threads gather them into one of two pinned buffers while
/// the GPU reads the other.
class Uploader {
 public:
  explicit Uploader(std::size_t columns);

  void send(const RowAt& row_at, const DeviceRows& rows, const Stream& stream);

 private:
  struct Staging {
    std::unique_ptr<double, Release<cudaFreeHost>> cells;
    std::unique_ptr<CUevent_st, Release<cudaEventDestroy>> sent;
  };

  std::size_t rows_at_once_;
  std::array<Staging, 2> buffers_;
};

}  // namespace kinfill::cuda
