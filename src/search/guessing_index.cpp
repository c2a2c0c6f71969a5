#include "search/guessing_index.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/parallel.hpp"

namespace kinfill {
namespace {

/// A length of list that the sample seldom fills from the shard's k best alone.
std::size_t length_in_sample(std::size_t k) {
  constexpr double kDeviations = 2;
  const double expected = static_cast<double>(k) / GuessingIndex::kSampling;
  return static_cast<std::size_t>(std::ceil(expected + kDeviations * std::sqrt(expected))) + 1;
}

bool has_limit(const Gap& gap) { return gap.limit != DonorKey{}; }

/// Empties a query's lists if a guess left any of them short, and says whether it did.
bool start_again_if_short(std::span<Gap> gaps, std::size_t k) {
  const auto is_short = [&](const Gap& gap) { return gap.held < k && has_limit(gap); };
  if (std::ranges::none_of(gaps, is_short)) return false;
  for (Gap& gap : gaps) {
    // A full list's limit is one of its own donors, which must be let in again.
    gap.limit = gap.held < k ? DonorKey{} : DonorKey{gap.limit.key, gap.limit.row + 1};
    gap.held = 0;
  }
  return true;
}

/// Reports a step's progress as that from `begin` to `end` of the whole.
Poll between(const Poll& poll, double begin, double end) {
  if (!poll) return {};
  return [&poll, begin, end](double fraction) { poll(std::lerp(begin, end, fraction)); };
}

}  // namespace

Work GuessingIndex::search(Queries& queries, const Plan& plan, Range part, const Poll& poll) const {
  // The others come with what other shards gave them.
  std::vector<QueryId> guessed;
  std::ranges::copy_if(plan.ids_in(part), std::back_inserter(guessed), [&](QueryId id) {
    return std::ranges::none_of(queries.gaps(id),
                                [](const Gap& gap) { return gap.held > 0 || has_limit(gap); });
  });
  Work work = guess_limits(queries, guessed, between(poll, 0, 0.1));
  work += whole_.search(queries, plan, part, between(poll, 0.1, 0.95));
  std::erase_if(guessed,
                [&](QueryId id) { return !start_again_if_short(queries.gaps(id), queries.k()); });
  return work += whole_.search_some(queries, guessed, between(poll, 0.95, 1));
}

Work GuessingIndex::guess_limits(Queries& queries, std::span<const QueryId> ids,
                                 const Poll& poll) const {
  const Queries::Shortened shortened(queries, length_in_sample(queries.k()));
  const Work work = sample_.search_some(queries, ids, poll);
  parallel_for(ids.size(), queries.k(), [&](std::size_t i) {
    for (Gap& gap : queries.gaps(ids[i])) {
      static_cast<void>(queries.donors(gap));  // Brings the limit up to date.
      gap.held = 0;
    }
  });
  return work;
}

}  // namespace kinfill
