#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

/// Owners for what the CUDA runtime hands out.
namespace kinfill::cuda {

/// Throws std::runtime_error unless `status` is a success.
void check(cudaError_t status);

[[nodiscard]] int current_gpu();

/// Makes a GPU the calling thread's current one, and puts back the caller's own at the end.
class UsingGpu {
 public:
  explicit UsingGpu(int ordinal) : before_(current_gpu()), ordinal_(ordinal) {
    check(cudaSetDevice(ordinal));
  }
  UsingGpu(const UsingGpu&) = delete;
  UsingGpu& operator=(const UsingGpu&) = delete;
  ~UsingGpu();

 private:
  int before_;
  int ordinal_;
};

/// A deleter. Its failure is of no use to anyone: the GPU is already lost, or the process ending.
template <auto kRelease>
struct Release {
  void operator()(auto* handle) const { static_cast<void>(kRelease(handle)); }
};

/// A queue of work that the GPU does in order, beside that of other streams.
class Stream {
 public:
  Stream();

  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }
  /// Returns when the queue is empty.
  void synchronize() const { check(cudaStreamSynchronize(get())); }
  /// The same, but until then it keeps calling `meanwhile`, which may throw.
  void wait(const std::function<void()>& meanwhile) const;

 private:
  std::unique_ptr<CUstream_st, Release<cudaStreamDestroy>> stream_;
};

/// An array in the GPU's memory, which is kept for reuse when the array shrinks.
template <class T>
class DeviceArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  [[nodiscard]] T* data() const { return data_.get(); }

  /// Makes room for `size` elements. If there was none, the contents are lost.
  T* reserve(std::size_t size) {
    if (size > capacity_) {
      data_.reset();
      capacity_ = 0;
      void* memory = nullptr;
      const std::size_t roomy = size + size / 16;  // Batches differ a little in size.
      check(cudaMalloc(&memory, roomy * sizeof(T)));
      data_.reset(static_cast<T*>(memory));
      capacity_ = roomy;
    }
    return data();
  }

  /// `values` must stay as they are until the stream has come this far.
  T* assign(std::span<const T> values, const Stream& stream) {
    check(cudaMemcpyAsync(reserve(values.size()), values.data(), values.size_bytes(),
                          cudaMemcpyHostToDevice, stream.get()));
    return data();
  }

  /// Reads the first elements, once the stream's work is done.
  void read(std::span<T> values, const Stream& stream) const {
    check(cudaMemcpyAsync(values.data(), data(), values.size_bytes(), cudaMemcpyDeviceToHost,
                          stream.get()));
    stream.synchronize();
  }

 private:
  std::unique_ptr<T, Release<cudaFree>> data_;
  std::size_t capacity_ = 0;
};

}  // namespace kinfill::cuda
