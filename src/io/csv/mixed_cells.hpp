#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/collectives.hpp"
#include "io/csv/census.hpp"

namespace kinfill::io::csv {

/// The different cells of a column that has both numbers and text, up to a few of each. They tell
/// measurements with words for their gaps from codes and levels that happen to have digits.
class MixedCells {
 public:
  /// `text` is not a gap.
  void add(std::string_view text);
  void merge(const MixedCells& other);
  void save(MessageWriter& writer) const;
  void merge(MessageReader& reader);

  /// Whether it is a column of numbers, to which the rest is an objection, rather than of text.
  [[nodiscard]] bool is_of_numbers(const Census& census) const;
  /// Its words, if they are few and may well mark gaps; otherwise none.
  [[nodiscard]] std::vector<std::string> gap_words() const;
  [[nodiscard]] bool has_limits() const;
  /// The first few of its words and bounds, for a message.
  [[nodiscard]] std::string cite_others() const;

 private:
  using Texts = std::set<std::string, std::less<>>;
  static constexpr std::size_t kFewWords = 8;
  static constexpr std::size_t kFewNumbers = 30;

  /// A set keeps the first in order, and one more than a few, so the order of adding has no effect.
  Texts words_;
  Texts bounds_;
  Texts numbers_;
};

}  // namespace kinfill::io::csv
