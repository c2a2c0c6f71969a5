#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "core/table.hpp"

namespace kinfill::mpi {

/// Cuts a line of rows into shards, and gives each shard to one rank or several, so that all ranks
/// have about the same work. Every rank holds one shard.
class Layout {
 public:
  /// Some rows of the line, which each bring the same work.
  struct Stretch {
    RowNumber rows;
    double work_per_row;  ///< Above zero.
  };

  /// The largest shard that is worth having, which is never under an even share. Larger ones take
  /// longer to deal and index, but a query visits fewer.
  [[nodiscard]] static RowNumber best_shard_rows(RowNumber rows, RowNumber queries,
                                                 std::size_t ranks);

  /// No shard gets over `most_rows`, which is at least an even share.
  Layout(std::span<const Stretch> line, std::size_t ranks, RowNumber most_rows);

  [[nodiscard]] std::size_t shards() const { return shards_.size(); }
  [[nodiscard]] Range rows(std::size_t shard) const { return shards_[shard].rows; }
  [[nodiscard]] Range holders(std::size_t shard) const { return shards_[shard].holders; }
  /// The shard at a place in the line. Past its end, that is the last.
  [[nodiscard]] std::size_t shard_at(RowNumber place) const;
  [[nodiscard]] std::size_t shard_of(Rank rank) const;
  /// Whom `rank` should ask about a shard: itself if it can, and otherwise each holder in turn.
  [[nodiscard]] Rank holder_for(std::size_t shard, Rank rank, std::size_t turn) const;

 private:
  struct Shard {
    Range rows;
    Range holders;
  };

  std::vector<Shard> shards_;
};

}  // namespace kinfill::mpi
