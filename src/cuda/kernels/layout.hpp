#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/bits.hpp"
#include "method/donor.hpp"
#include "method/key.hpp"

/// What the kernels read and write. Every pointer and span here is into the GPU's memory.
///
/// Kernels may call the project's constexpr functions, and the standard library's accessors, `min`,
/// `max` and `clamp`. They must not call its other algorithms: those test `__builtin_constant_p`,
/// which nvcc compiles to nothing, with no warning.
namespace kinfill::cuda {

inline constexpr unsigned kWarp = 32;
inline constexpr unsigned kAllLanes = 0xFFFF'FFFF;

/// The filter multiplies a tile of queries by a tile of donors, a chunk of columns at a time.
inline constexpr unsigned kTileQueries = 256;
inline constexpr unsigned kTileDonors = 128;
inline constexpr unsigned kWarpQueries = 16;
inline constexpr unsigned kChunkColumns = 16;
/// A cell is coded as this many half-precision numbers; codes.cu says which.
inline constexpr unsigned kTerms = 3;

/// One term of eight consecutive cells.
inline constexpr unsigned kVectorColumns = 8;
struct alignas(16) CodeVector {
  std::array<std::uint16_t, kVectorColumns> halves;
};
inline constexpr unsigned kTermVectors = kChunkColumns / kVectorColumns;
inline constexpr unsigned kChunkVectors = kTerms * kTermVectors;  ///< For each row.

/// A donor's index among those that are on the GPU. Its *place* is that in the whole DonorOrder.
using Position = std::uint32_t;

struct DeviceRows {
  std::size_t count = 0;
  std::size_t columns = 0;
  double* cells = nullptr;
  bits::Word* observed = nullptr;  ///< A set of columns for each row.
  /// By [tile][chunk][term][vector][row of the tile]. So a tile's chunk is copied as one piece, and
  /// is then in the 8 x 8 blocks that the tensor cores read.
  CodeVector* codes = nullptr;

  /// Rows start on 16 bytes, so that their cells can be loaded in pairs.
  [[nodiscard]] constexpr std::size_t stride() const { return round_up(columns, 2); }
  [[nodiscard]] constexpr std::size_t words() const { return bits::words_for(columns); }
  [[nodiscard]] constexpr std::size_t chunks() const { return divide_up(columns, kChunkColumns); }
};

/// The donor that a row of a tile holds. The tensor cores give each thread every fourth pair of
/// rows; in this order, those are 32 consecutive donors.
[[nodiscard]] constexpr unsigned donor_in_tile(unsigned row) {
  return row / 2 % 4 * 32 + row / 8 * 2 + row % 2;
}

/// The map from cells to codes: `(cell - centre) * factor * scale`, clamped.
struct Coding {
  static constexpr double kLargest = 64;

  const double* centres = nullptr;  ///< NaN for a column that the filter leaves out.
  const double* factors = nullptr;
  double scale = 1;
};

/// Some or all of a shard's donors.
struct Donors {
  DeviceRows rows;
  const LocalRow* shard_rows = nullptr;
  Range places;
  const LocalRow* column_ends = nullptr;  ///< As in DonorOrder.
  Coding coding;
  KeyFormula formula;

  /// The position of a place or, if that is not here, the nearer end of those that are.
  [[nodiscard]] constexpr std::uint64_t position_of(std::uint64_t place) const {
    return std::clamp(place, places.begin, places.end) - places.begin;
  }
};

/// Donors that the filter could not rule out: `first + i`, for each bit i.
struct Survivors {
  static constexpr unsigned kSpan = 32;

  Position first;
  std::uint32_t bits;
};

/// A donor with its exact key. Its `row` is that in the shard.
struct Candidate : DonorKey {
  Position position = 0;
  bool wins = false;  ///< Set and cleared while a pool is trimmed.
};

/// How far a query's search has come.
struct QueryState {
  double ceiling = 0;  ///< The highest limit that any of its gaps came with.
  /// What a donor must beat to win any gap that the remaining donors can fill.
  DonorKey limit;
  /// The positions of its group's donors. Emptied once the rest can fill none of its gaps.
  Range donors;
  /// Its room in `pools`, for candidates in order of merit.
  std::size_t pool_first = 0;
  std::uint32_t pool_capacity = 0;
  std::uint32_t pool_size = 0;
  std::uint32_t group = 0;
  std::uint32_t least_shared = 0;
  std::uint32_t survivor_count = 0;
  std::uint32_t keys_computed = 0;
  std::uint32_t first_winner = 0;  ///< Where `collect` put its pool.
};

/// A batch of queries.
struct QueryBatch {
  DeviceRows rows;
  std::uint32_t k = 0;
  const bits::Word* wanted = nullptr;  ///< For each query, the columns of its gaps.
  QueryState* states = nullptr;
  const Range* windows = nullptr;  ///< For each tile, the donors of all its queries' groups.
  Candidate* pools = nullptr;
  Survivors* survivors = nullptr;
  const std::uint32_t* cancelled = nullptr;  ///< Once this is set, `refine` does nothing more.
  std::size_t survivor_capacity = 0;         ///< For each query.
};

/// The part of a tile's window that is searched in `round`, which counts from the window's start.
[[nodiscard]] constexpr Range donors_in_round(Range window, Range round) {
  return overlap(window, {window.begin + round.begin, window.begin + round.end});
}

/// A query's survivors of a round of this length never take more entries than this.
[[nodiscard]] constexpr std::size_t survivor_capacity_for(std::size_t donors) {
  return (divide_up(donors, kTileDonors) + 1) * (kTileDonors / Survivors::kSpan);
}

}  // namespace kinfill::cuda
