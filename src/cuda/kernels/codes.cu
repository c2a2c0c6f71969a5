// Codes cells in half precision, so that a dot product's sign says whether a pair may be within a
// query's limit.
//
// Let x and y be the query's and the donor's cell, and L the limit. A gap's terms are all zero.
//
//     query:  x^2 - L    1     -2x
//     donor:     1      y^2     y
//
// The product is the sum of (x - y)^2 - L over the shared columns, which is at most zero exactly if
// the key is at most L. It must come out negative for every such pair, whatever the rounding:
//
// 1. Clamping never widens a difference, and leaves none above 128, so L can be capped at 128^2.
// 2. A code is off by at most 2^-11 of itself plus 2^-14, below which it is flushed to zero. With d
//    the true difference and e these errors, (d + e)^2 <= (1 + 2^-8) d^2 + 257 e^2, and so
//    (x - y)^2 <= (1 + 2^-8) d^2 + 1.07 * 2^-13 (x^2 + y^2) + 1.07 * 2^-14.
// 3. The terms x^2 - L and y^2 are rounded down. Products of two halves are exact in a float.
// 4. The tensor cores add in at least single precision, in any order within an instruction, and may
//    truncate: an addition is off by 2^-23 of the running sum plus the chunk's terms. The 48 terms
//    of a chunk then cost under 2^-16 (x^2 + y^2 + L) a column.
// 5. Write the exact product as P - N: P sums (x - y)^2, and N the limits and margins. If P <= N,
//    the running sum between chunks is within N of zero, so K additions cost at most
//    ((1 + 2^-23)^K - 1) N. `Margins` makes N that much larger.

#include <cuda_fp16.h>

#include <cmath>

#include "cuda/kernels/kernels.hpp"
#include "cuda/kernels/launch.cuh"

namespace kinfill::cuda {
namespace {

constexpr float kLeastNormalHalf = 0x1p-14F;

struct Margins {
  explicit Margins(const DeviceRows& rows) {
    const auto additions = static_cast<double>(rows.chunks() * kChunkColumns * kTerms);
    const double growth = 1 / (2 - std::exp(additions * 0x1p-23));  // 1.76 at kMaxColumns.
    square_factor = static_cast<float>(1 - growth * 0x1p-12);
    limit_factor = growth * (1 + 0x1p-8 + 0x1p-12);
    limit_floor = growth * 0x1p-13;
  }

  float square_factor;
  double limit_factor;
  double limit_floor;
};

/// Never gives a subnormal number, whose treatment by the tensor cores is not specified.
__device__ __half rounded_down(float value) {
  const float normal = value < 0 ? fminf(value, -kLeastNormalHalf) : 0;
  return __float2half_rd(value < kLeastNormalHalf ? normal : value);
}

/// Where a thread writes: one vector of each term, for one row of a tile.
template <unsigned kTileRows>
struct Target {
  __device__ explicit Target(const DeviceRows& rows)
      : row(thread_index() % kTileRows),
        vector(thread_index() / kTileRows % (rows.chunks() * kTermVectors)),
        tile(thread_index() / kTileRows / (rows.chunks() * kTermVectors)) {}

  static std::size_t threads_for(const DeviceRows& rows) {
    static_assert(kTileRows % kBlockThreads == 0);  // So no thread is left over.
    return round_up(rows.count, kTileRows) * rows.chunks() * kTermVectors;
  }

  /// Codes row `source` as `terms_of(x)` for each cell, or as all gaps if it is past the last.
  template <class TermsOf>
  __device__ void write(const DeviceRows& rows, std::size_t source, const Coding& coding,
                        const TermsOf& terms_of) const {
    std::array<CodeVector, kTerms> vectors{};
#pragma unroll
    for (unsigned i = 0; i < kVectorColumns; ++i) {
      const std::size_t j = vector * kVectorColumns + i;
      if (source >= rows.count || j >= rows.columns) continue;
      const double offset = rows.cells[source * rows.stride() + j] - coding.centres[j];
      if (is_gap(offset)) continue;
      const double scaled = offset * coding.factors[j] * coding.scale;
      const float code = __double2half(fmin(fmax(scaled, -Coding::kLargest), Coding::kLargest));
      const auto terms = terms_of(fabsf(code) < kLeastNormalHalf ? 0 : code);
#pragma unroll
      for (unsigned t = 0; t < kTerms; ++t) vectors[t].halves[i] = __half_as_ushort(terms[t]);
    }
    CodeVector* chunk =
        rows.codes + (tile * rows.chunks() + vector / kTermVectors) * kChunkVectors * kTileRows;
#pragma unroll
    for (unsigned t = 0; t < kTerms; ++t) {
      chunk[(t * kTermVectors + vector % kTermVectors) * kTileRows + row] = vectors[t];
    }
  }

  unsigned row;
  std::size_t vector;
  std::size_t tile;
};

__global__ void donor_kernel(DeviceRows rows, Coding coding, Margins margins) {
  const Target<kTileDonors> target(rows);
  target.write(rows, target.tile * kTileDonors + donor_in_tile(target.row), coding, [&](float y) {
    return std::array<__half, kTerms>{1.0F, rounded_down(__fmul_rd(y * y, margins.square_factor)),
                                      y};
  });
}

__global__ void query_kernel(DeviceRows rows, const QueryState* states, Coding coding,
                             Margins margins) {
  const Target<kTileQueries> target(rows);
  const std::size_t query = target.tile * kTileQueries + target.row;
  const bool searching = query < rows.count && !states[query].donors.empty();
  const double key = searching ? states[query].limit.key : 0;
  const double capped =
      fmin(widened(key) * coding.scale * coding.scale, 4 * Coding::kLargest * Coding::kLargest);
  const float limit = __double2float_ru(capped * margins.limit_factor + margins.limit_floor);
  target.write(rows, searching ? query : rows.count, coding, [&](float x) {
    return std::array<__half, kTerms>{rounded_down(__fmaf_rd(x * x, margins.square_factor, -limit)),
                                      1.0F, -2 * x};
  });
}

__global__ void observed_kernel(DeviceRows rows) {
  const std::size_t row = thread_index() / rows.words();
  if (row >= rows.count) return;
  const Range word =
      Range{thread_index() % rows.words() * bits::kPerWord, rows.columns}.take(bits::kPerWord);
  rows.observed[thread_index()] =
      observed_bits({rows.cells + row * rows.stride() + word.begin, word.size()});
}

}  // namespace

void mark_observed(const DeviceRows& rows, const Stream& stream) {
  launch(observed_kernel, rows.count * rows.words(), stream, rows);
}

void code_donors(const Donors& donors, const Stream& stream) {
  launch(donor_kernel, Target<kTileDonors>::threads_for(donors.rows), stream, donors.rows,
         donors.coding, Margins(donors.rows));
}

void code_queries(const QueryBatch& batch, const Coding& coding, const Stream& stream) {
  launch(query_kernel, Target<kTileQueries>::threads_for(batch.rows), stream, batch.rows,
         batch.states, coding, Margins(batch.rows));
}

}  // namespace kinfill::cuda
