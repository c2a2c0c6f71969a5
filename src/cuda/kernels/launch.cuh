#pragma once

#include "core/range.hpp"
#include "cuda/runtime.hpp"

namespace kinfill::cuda {

inline constexpr unsigned kBlockThreads = 128;

/// Queues `kernel` on at least this many threads, which `thread_index` tells apart.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), std::size_t threads, const Stream& stream,
            const Arguments&... arguments) {
  const auto blocks = static_cast<unsigned>(divide_up(threads, kBlockThreads));
  kernel<<<blocks, kBlockThreads, 0, stream.get()>>>(arguments...);
  check(cudaGetLastError());
}

__device__ inline std::size_t thread_index() {
  return std::size_t{blockIdx.x} * kBlockThreads + threadIdx.x;
}

}  // namespace kinfill::cuda
