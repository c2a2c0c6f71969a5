#include "cuda/gpu.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cuda/kernels/kernels.hpp"
#include "cuda/runtime.hpp"
#include "kinfill/error.hpp"

namespace kinfill::cuda {
namespace {

constexpr int kLeastComputeCapability = 8;

[[noreturn]] void refuse(std::string_view reason) {
  static_cast<void>(cudaGetLastError());
  throw InputError(fmt::format("cannot use a GPU: {}", reason));
}

int count_gpus() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver));
  if (driver == 0) refuse("this machine has no NVIDIA driver");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice) {
    refuse("none is visible; check CUDA_VISIBLE_DEVICES, and that the job asked for one");
  }
  if (status == cudaErrorInsufficientDriver) {
    refuse(fmt::format("the driver is for CUDA {}, but this kinfill was built with CUDA {}",
                       driver / 1000, CUDART_VERSION / 1000));
  }
  if (status != cudaSuccess) refuse(cudaGetErrorString(status));
  return count;
}

}  // namespace

Gpu take_gpu(const Collectives& comm, std::span<const Rank> mates) {
  Gpu gpu;
  cudaDeviceProp card{};
  together(comm, [&] {
    const int count = count_gpus();
    const auto place = std::ranges::find(mates, comm.rank()) - mates.begin();
    gpu.ordinal = mates.size() == 1 ? current_gpu() : static_cast<int>(place % count);
    check(cudaGetDeviceProperties(&card, gpu.ordinal));
    gpu.name = card.name;
    if (card.major < kLeastComputeCapability) {
      refuse(fmt::format("the {} has compute capability {}.{}, and {}.0 is the least that will do",
                         gpu.name, card.major, card.minor, kLeastComputeCapability));
    }
    try {
      check(cudaSetDevice(gpu.ordinal));
      prepare_filter();
      std::size_t total = 0;
      check(cudaMemGetInfo(&gpu.memory_bytes, &total));
    } catch (const std::runtime_error& error) {
      refuse(fmt::format("on the {}, {}", gpu.name, error.what()));
    }
  });
  // Ordinals cannot tell who shares a card, since Slurm may show each rank only its own.
  const auto cards = comm.concatenate(std::span<const cudaUUID_t>(&card.uuid, 1));
  const auto sharers = std::ranges::count_if(
      mates, [&](Rank mate) { return std::ranges::equal(cards[mate].bytes, card.uuid.bytes); });
  gpu.memory_bytes = gpu.memory_bytes / 10 * 9 / static_cast<std::size_t>(sharers);
  return gpu;
}

}  // namespace kinfill::cuda
