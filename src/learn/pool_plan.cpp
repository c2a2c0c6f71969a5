#include "learn/pool_plan.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/select.hpp"

namespace kinfill::learn {

PoolPlan::PoolPlan(const Encoding& encoding, const ColumnGaps& sample)
    : pool_of(encoding.columns()) {
  const auto is_enough = [](std::size_t lenders, std::size_t rows) { return 3 * lenders > rows; };
  const auto observed = [&](std::size_t j) { return sample.rows() - sample.in(j); };
  std::vector<std::uint32_t> rare = numbers_below(encoding.columns());
  std::erase_if(rare, [&](std::uint32_t j) {
    return !encoding[j].varies() || is_enough(observed(j), sample.rows());
  });
  std::ranges::stable_sort(rare, {}, observed);
  for (const std::uint32_t j : rare) {
    const auto serving = std::ranges::find_if(anchors, [&](std::uint32_t anchor) {
      return is_enough(sample.in_neither(j, anchor), observed(anchor));
    });
    const auto place = static_cast<std::size_t>(serving - anchors.begin());
    if (place == most_anchors(encoding.columns())) continue;
    if (place == anchors.size()) anchors.push_back(j);
    pool_of[j] = static_cast<std::uint8_t>(place + 1);
  }
}

PoolPlan::PoolPlan(const Encoding& encoding, MessageReader& reader)
    : anchors(reader.get_vector<std::uint32_t>()), pool_of(reader.get_vector<std::uint8_t>()) {
  const std::size_t columns = encoding.columns();
  if (anchors.size() > most_anchors(columns) || pool_of.size() != columns ||
      std::ranges::max(pool_of) > anchors.size() ||
      std::ranges::any_of(anchors, [&](std::uint32_t anchor) { return anchor >= columns; }))
    throw std::out_of_range("not a plan of pools");
}

void PoolPlan::save(MessageWriter& writer) const {
  writer.put_array(anchors);
  writer.put_array(pool_of);
}

}  // namespace kinfill::learn
