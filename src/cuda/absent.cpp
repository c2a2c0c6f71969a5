// All that is built of this folder without KINFILL_CUDA.

#include "cuda/gpu.hpp"
#include "kinfill/error.hpp"

namespace kinfill::cuda {
namespace {

[[noreturn]] void refuse() {
  throw InputError(
      "cannot use a GPU: this kinfill was built without CUDA; build it with -DKINFILL_CUDA=ON, or "
      "use the device 'cpu'");
}

}  // namespace

Gpu take_gpu(const Collectives& comm, std::span<const Rank> /*mates*/) {
  return together(comm, []() -> Gpu { refuse(); });
}

std::unique_ptr<ShardIndex> make_index(const Gpu& /*gpu*/, ShardView /*shard*/,
                                       const Metric& /*metric*/, std::size_t /*k*/) {
  refuse();
}

}  // namespace kinfill::cuda
