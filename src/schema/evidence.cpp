#include "schema/evidence.hpp"

#include <atomic>

#include "core/parallel.hpp"

namespace kinfill::schema {

Evidence::Evidence(const Collectives& comm, TableView own_rows, const Features& features,
                   const Profile& profile)
    : words_(bits::words_for(profile.columns())),
      group_(group_column(features.roles)),
      observed_(words_),
      varying_(words_) {
  for (std::size_t j = 0; j < profile.columns(); ++j) {
    bits::add(observed_.data(), j, profile[j].observed > 0);
    bits::add(varying_.data(), j, profile[j].lowest < profile[j].highest);
  }
  if (!group_) return;
  // Besides the levels, there are rows with no group, and new rows with another.
  by_group_.resize((features.levels.at(*group_).all().size() + 2) * words_);
  parallel_for(own_rows.rows, own_rows.columns, [&](std::size_t row) {
    Range rest{0, own_rows.columns};
    const std::size_t first = static_cast<std::size_t>(own_rows[row][*group_]) * words_;
    for (bits::Word& word : std::span(by_group_).subspan(first, words_)) {
      const Range columns = rest.take(bits::kPerWord);
      const bits::Word observed =
          observed_bits(own_rows[row].subspan(columns.begin, columns.size()));
      const std::atomic_ref shared(word);
      if ((observed & ~shared.load(std::memory_order_relaxed)) != 0) shared |= observed;
    }
  });
  comm.or_words(by_group_);
}

bool Evidence::can_go_by(std::span<const double> row) const {
  for (const std::size_t j : bits::Members(varying_)) {
    if (!is_gap(row[j])) return true;
  }
  return false;
}

}  // namespace kinfill::schema
