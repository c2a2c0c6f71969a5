#include "cuda/runtime.hpp"

#include <fmt/format.h>

#include <chrono>
#include <stdexcept>
#include <thread>

namespace kinfill::cuda {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Or the next launch would be blamed for it.
  throw std::runtime_error(fmt::format("CUDA failed: {}", cudaGetErrorString(status)));
}

int current_gpu() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal));
  return ordinal;
}

UsingGpu::~UsingGpu() {
  if (before_ != ordinal_) static_cast<void>(cudaSetDevice(before_));
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  stream_.reset(stream);
}

void Stream::wait(const std::function<void()>& meanwhile) const {
  cudaError_t status = cudaSuccess;
  while ((status = cudaStreamQuery(get())) == cudaErrorNotReady) {
    meanwhile();
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  check(status);
}

}  // namespace kinfill::cuda
