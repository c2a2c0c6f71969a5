#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "impute/donor_index.hpp"
#include "learn/local_predictor.hpp"
#include "learn/search_space.hpp"

namespace kinfill {

/// A row that wants donors.
struct PoolRequest {
  const double* row = nullptr;
  std::uint32_t pools = 0;               ///< A bit for each that it needs.
  std::optional<std::uint32_t> focus{};  ///< As in SearchSpace::write_query.
};

/// Finds rows' pools in an index of records, and fetches the records.
class PoolSearch {
 public:
  /// Given a request's place and its pools. Many threads call it at once.
  using Visit = std::function<void(std::size_t, std::span<const learn::Candidates>)>;

  /// What it takes besides its wave, at most.
  [[nodiscard]] static std::size_t bytes_for(std::size_t columns, std::size_t threads);
  /// How many requests `run` should be given at once.
  [[nodiscard]] std::size_t most_requests() const;

  /// `most_pools` bounds those of all requests, so that a few need not map the memory for many.
  PoolSearch(const learn::SearchSpace& space, DonorSearch& search, std::uint64_t most_pools)
      : space_(space), search_(search), wave_(search.make_wave(most_pools)) {}

  /// Visits each request once, in any order. Meanwhile the count of rows done goes through
  /// `progress`.
  void run(std::span<const PoolRequest> requests, Range progress, const Visit& visit);

 private:
  [[nodiscard]] std::vector<LocalRow> order_for(TableView queries) const;
  void visit_wave(std::span<const PoolRequest> requests, std::span<const LocalRow> places,
                  RowNumber rows_done, const Visit& visit);

  const learn::SearchSpace& space_;
  DonorSearch& search_;
  Queries wave_;
};

}  // namespace kinfill
