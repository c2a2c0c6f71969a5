#pragma once

// The two things that the filter does differently on Hopper: copying codes into shared memory, and
// multiplying them. Every other GPU uses Ampere's instructions.

#include <cuda_pipeline.h>

#include <cuda/ptx>

#include "cuda/kernels/layout.hpp"

namespace kinfill::cuda {

/// A thread's part of the product of its warp's 16 queries and a tile of donors. Element i is for
/// query `lane / 4 + 8 * (i / 2 % 2)`, and row `8 * (i / 4) + 2 * (lane % 4) + i % 2` of the tile.
using Sums = std::array<float, kWarpQueries * kTileDonors / kWarp>;

/// Counts arrivals in shared memory. Its phase flips each time that all have come.
using Barrier = std::uint64_t;

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/// Waits for the end of the barrier's latest phase of this parity.
__device__ inline void wait(Barrier& barrier, unsigned parity) {
  while (!::cuda::ptx::mbarrier_try_wait_parity(&barrier, parity)) {
  }
}

/// Makes new barriers known to the copy engine.
__device__ inline void publish_barriers() {
  ::cuda::ptx::fence_proxy_async(::cuda::ptx::space_shared);
}

/// Called by a whole warp. Starts a copy, before whose end the barrier's phase cannot end.
__device__ inline void copy_async(CodeVector* to, const CodeVector* from, unsigned count,
                                  Barrier& barrier) {
  if (threadIdx.x % kWarp != 0) return;
  const unsigned bytes = count * sizeof(CodeVector);
  asm volatile("mbarrier.expect_tx.shared.b64 [%0], %1;" ::"r"(shared_address(&barrier)), "r"(bytes)
               : "memory");
  ::cuda::ptx::cp_async_bulk(::cuda::ptx::space_cluster, ::cuda::ptx::space_global, to, from, bytes,
                             &barrier);
}

/// Tells the tensor cores where a term's 8 x 8 blocks are, in units of 16 bytes.
template <unsigned kTileRows>
__device__ std::uint64_t descriptor(const CodeVector* first) {
  constexpr std::uint64_t kToNextColumns = kTileRows;
  constexpr std::uint64_t kToNextRows = 8;
  return (shared_address(first) / sizeof(CodeVector) & 0x3FFF) | kToNextColumns << 16 |
         kToNextRows << 32;
}

/// Keeps the compiler from moving any use of the sums past this point, into the time during which
/// the tensor cores own them.
__device__ inline void hold_in_registers(Sums& sums) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

#define KINFILL_EIGHT_SUMS(i)                                                                \
  "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), "+f"(sums[i + 4]), \
      "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])

/// Adds one chunk's products to `sums`, or replaces them if it is the first. Each four warps work
/// as one here.
__device__ inline void multiply(const CodeVector* queries, const CodeVector* donors, bool first,
                                Sums& sums) {
  const std::uint64_t a =
      descriptor<kTileQueries>(queries + threadIdx.x / (4 * kWarp) * 4 * kWarpQueries);
  const std::uint64_t b = descriptor<kTileDonors>(donors);
  hold_in_registers(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (unsigned term = 0; term < kTerms; ++term) {
    asm volatile(
        "{ .reg .pred add; setp.ne.b32 add, %66, 0;"
        "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,"
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31,"
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47,"
        "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
        "}, %64, %65, add, 1, 1, 0, 0; }"
        : KINFILL_EIGHT_SUMS(0), KINFILL_EIGHT_SUMS(8), KINFILL_EIGHT_SUMS(16),
          KINFILL_EIGHT_SUMS(24), KINFILL_EIGHT_SUMS(32), KINFILL_EIGHT_SUMS(40),
          KINFILL_EIGHT_SUMS(48), KINFILL_EIGHT_SUMS(56)
        : "l"(a + term * kTermVectors * kTileQueries), "l"(b + term * kTermVectors * kTileDonors),
          "r"(first && term == 0 ? 0 : 1));
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  hold_in_registers(sums);
}

#undef KINFILL_EIGHT_SUMS

#else

__device__ inline void wait(Barrier& barrier, unsigned parity) {
  while (!::cuda::ptx::mbarrier_test_wait_parity(&barrier, parity)) {
  }
}

__device__ inline void publish_barriers() {}

__device__ inline void copy_async(CodeVector* to, const CodeVector* from, unsigned count,
                                  Barrier& barrier) {
  for (unsigned i = threadIdx.x % kWarp; i < count; i += kWarp) {
    __pipeline_memcpy_async(to + i, from + i, sizeof(CodeVector));
  }
  __pipeline_arrive_on(&barrier);
}

/// Loads four 8 x 8 blocks, of whose 32 rows each lane names one.
__device__ inline std::array<unsigned, 4> load_blocks(const CodeVector* row) {
  std::array<unsigned, 4> blocks;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(blocks[0]), "=r"(blocks[1]), "=r"(blocks[2]), "=r"(blocks[3])
               : "r"(shared_address(row))
               : "memory");
  return blocks;
}

__device__ inline void multiply(const CodeVector* queries, const CodeVector* donors, bool first,
                                Sums& sums) {
  const unsigned lane = threadIdx.x % kWarp;
  queries += lane / 16 * kTileQueries + threadIdx.x / kWarp * kWarpQueries + lane % 16;
  donors += lane / 8 % 2 * kTileDonors + lane / 16 * 8 + lane % 8;
  if (first) sums = {};
#pragma unroll
  for (unsigned term = 0; term < kTerms; ++term) {
    const auto a = load_blocks(queries + term * kTermVectors * kTileQueries);
#pragma unroll
    for (unsigned row = 0; row < kTileDonors; row += 16) {
      const auto b = load_blocks(donors + term * kTermVectors * kTileDonors + row);
#pragma unroll
      for (unsigned half = 0; half < 2; ++half) {
        float* sum = &sums[row / 2 + 4 * half];
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[2 * half]), "r"(b[2 * half + 1]));
      }
    }
  }
}

#endif

}  // namespace kinfill::cuda
