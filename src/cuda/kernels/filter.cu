// Multiplies queries' codes by donors' codes, and keeps nothing of the product but where it is
// negative.
//
// A block takes one tile of queries through many tiles of donors. One warp copies chunks into a
// ring of stages in shared memory. Sixteen others multiply them, and drift apart, so that the
// tensor cores work for some while the rest read their signs.

#include <algorithm>

#include "cuda/kernels/kernels.hpp"
#include "cuda/kernels/tensor_core.cuh"

namespace kinfill::cuda {
namespace {

constexpr unsigned kMultiplyingThreads = kTileQueries / kWarpQueries * kWarp;
constexpr unsigned kThreads = kMultiplyingThreads + kWarp;
constexpr unsigned kQueryChunk = kChunkVectors * kTileQueries;  ///< In vectors.
constexpr unsigned kDonorChunk = kChunkVectors * kTileDonors;
constexpr unsigned kMostStages = 12;
constexpr unsigned kBarrierBytes = 2 * kMostStages * sizeof(Barrier);

/// How shared memory is divided: slots for queries' chunks, then for donors', then the barriers.
struct Ring {
  /// If all the queries' chunks fit, they are copied once and stay.
  Ring(std::size_t row_chunks, unsigned shared_bytes) : chunks(static_cast<unsigned>(row_chunks)) {
    constexpr unsigned kLeastStages = 4;
    const unsigned room = (shared_bytes - kBarrierBytes) / sizeof(CodeVector);
    queries_stay = chunks * kQueryChunk + kLeastStages * kDonorChunk <= room;
    stages = std::min(+kMostStages, queries_stay ? (room - chunks * kQueryChunk) / kDonorChunk
                                                 : room / (kQueryChunk + kDonorChunk));
  }

  [[nodiscard]] constexpr unsigned query_slots() const { return queries_stay ? chunks : stages; }
  [[nodiscard]] constexpr unsigned vectors() const {
    return query_slots() * kQueryChunk + stages * kDonorChunk;
  }

  unsigned chunks;
  bool queries_stay;
  unsigned stages;
};

/// A warp's way round the ring.
class Stage {
 public:
  __device__ Stage(const Ring& ring, CodeVector* shared) : ring_(ring), shared_(shared) {}

  __device__ CodeVector* queries(unsigned chunk) const {
    return shared_ + (ring_.queries_stay ? chunk : index_) * kQueryChunk;
  }
  __device__ CodeVector* donors() const {
    return shared_ + ring_.query_slots() * kQueryChunk + index_ * kDonorChunk;
  }
  /// One phase of each ends on every lap: when the stage has been filled, and when it has been
  /// read.
  __device__ Barrier& filled() const {
    return reinterpret_cast<Barrier*>(shared_ + ring_.vectors())[2 * index_];
  }
  __device__ Barrier& emptied() const { return (&filled())[1]; }
  __device__ unsigned lap_parity() const { return parity_; }

  __device__ void advance() {
    if (++index_ < ring_.stages) return;
    index_ = 0;
    parity_ ^= 1;
  }

 private:
  const Ring& ring_;
  CodeVector* shared_;
  unsigned index_ = 0;
  unsigned parity_ = 0;
};

/// Every warp's lanes count as one arrival.
__device__ void arrive(Barrier& barrier) {
  __syncwarp();
  if (threadIdx.x % kWarp == 0) static_cast<void>(::cuda::ptx::mbarrier_arrive(&barrier));
}

/// Lists the donors of a tile whose sums are negative.
__device__ void emit(const Sums& sums, unsigned tile, const QueryBatch& batch) {
  const unsigned lane = threadIdx.x % kWarp;
  std::array<unsigned, 2> signs{};
#pragma unroll
  for (int i = std::tuple_size_v<Sums> - 1; i >= 0; --i) {
    signs[i / 2 % 2] = __funnelshift_l(__float_as_uint(sums[i]), signs[i / 2 % 2], 1);
  }
#pragma unroll
  for (unsigned half = 0; half < 2; ++half) {
    const unsigned query =
        blockIdx.y * kTileQueries + threadIdx.x / kWarp * kWarpQueries + 8 * half + lane / 4;
    if (signs[half] == 0 || query >= batch.rows.count) continue;
    const unsigned at = atomicAdd(&batch.states[query].survivor_count, 1);
    batch.survivors[query * batch.survivor_capacity + at] = {
        tile * kTileDonors + lane % 4 * Survivors::kSpan, signs[half]};
  }
}

/// Block (x, y) has tile y of the queries, and of its donors every gridDim.x-th tile from the x-th.
__global__ __launch_bounds__(kThreads, 1) void filter_kernel(QueryBatch batch,
                                                             const CodeVector* donor_codes,
                                                             Range round, Ring ring) {
  extern __shared__ __align__(128) CodeVector shared[];
  const Range donors = donors_in_round(batch.windows[blockIdx.y], round);
  const auto first = static_cast<unsigned>(donors.begin / kTileDonors + blockIdx.x);
  const auto end = static_cast<unsigned>(divide_up(donors.end, kTileDonors));
  if (donors.empty() || first >= end) return;

  if (threadIdx.x == 0) {
    for (Stage stage(ring, shared); stage.lap_parity() == 0; stage.advance()) {
      ::cuda::ptx::mbarrier_init(&stage.filled(), 1);
      ::cuda::ptx::mbarrier_init(&stage.emptied(), kMultiplyingThreads / kWarp);
    }
    publish_barriers();
  }
  __syncthreads();

  Stage stage(ring, shared);
  // The shuffle shows the compiler that a whole warp goes one way, which `multiply` needs.
  if (__shfl_sync(kAllLanes, threadIdx.x, 0) >= kMultiplyingThreads) {
    const CodeVector* queries =
        batch.rows.codes + std::size_t{blockIdx.y} * ring.chunks * kQueryChunk;
    for (unsigned tile = first; tile < end; tile += gridDim.x) {
      const CodeVector* codes = donor_codes + std::size_t{tile} * ring.chunks * kDonorChunk;
      for (unsigned chunk = 0; chunk < ring.chunks; ++chunk, stage.advance()) {
        wait(stage.emptied(), stage.lap_parity() ^ 1);  // On the first lap this returns at once.
        if (tile == first || !ring.queries_stay) {
          copy_async(stage.queries(chunk), queries + chunk * kQueryChunk, kQueryChunk,
                     stage.filled());
        }
        copy_async(stage.donors(), codes + chunk * kDonorChunk, kDonorChunk, stage.filled());
        arrive(stage.filled());
      }
    }
    __pipeline_commit();  // A thread must outlive the copies that it makes itself.
    __pipeline_wait_prior(0);
    return;
  }

  Sums sums{};
  for (unsigned tile = first; tile < end; tile += gridDim.x) {
    for (unsigned chunk = 0; chunk < ring.chunks; ++chunk, stage.advance()) {
      wait(stage.filled(), stage.lap_parity());
      multiply(stage.queries(chunk), stage.donors(), chunk == 0, sums);
      arrive(stage.emptied());
    }
    emit(sums, tile, batch);
  }
}

unsigned attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, current_gpu()));
  return static_cast<unsigned>(value);
}

}  // namespace

void prepare_filter() {
  check(cudaFuncSetAttribute(filter_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))));
}

void filter(const QueryBatch& batch, const Donors& donors, Range round, const Stream& stream) {
  // Blocks that run at the same time then share both their queries and their donors in the cache.
  constexpr std::size_t kLeastBlocksPerTile = 8;
  constexpr std::size_t kBlocksPerMultiprocessor = 4;
  const std::size_t query_tiles = divide_up(batch.rows.count, kTileQueries);
  const std::size_t to_fill_gpu =
      kBlocksPerMultiprocessor * attribute(cudaDevAttrMultiProcessorCount) / query_tiles;
  const std::size_t blocks_per_tile =
      std::min(std::max(kLeastBlocksPerTile, to_fill_gpu), divide_up(round.size(), kTileDonors));
  const dim3 blocks(static_cast<unsigned>(blocks_per_tile), static_cast<unsigned>(query_tiles));
  const Ring ring(batch.rows.chunks(), attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
  filter_kernel<<<blocks, kThreads, ring.vectors() * sizeof(CodeVector) + kBarrierBytes,
                  stream.get()>>>(batch, donors.rows.codes, round, ring);
  check(cudaGetLastError());
}

}  // namespace kinfill::cuda
