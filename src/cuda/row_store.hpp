#pragma once

#include <cstddef>

#include "cuda/uploader.hpp"

namespace kinfill::cuda {

/// The GPU's memory for a set of rows.
class RowStore {
 public:
  /// What a row takes, with its codes.
  [[nodiscard]] static std::size_t bytes_per_row(std::size_t columns);

  /// Uploads `count` rows in place of the last ones, and makes room for their codes.
  DeviceRows load(std::size_t count, std::size_t columns, const RowAt& row_at, Uploader& uploader,
                  const Stream& stream);

 private:
  DeviceArray<double> cells_;
  DeviceArray<bits::Word> observed_;
  DeviceArray<CodeVector> codes_;
};

}  // namespace kinfill::cuda
