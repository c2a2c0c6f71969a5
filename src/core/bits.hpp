#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>

#include "core/range.hpp"

/// Sets of small numbers, held as arrays of words.
namespace kinfill::bits {

using Word = std::uint64_t;
inline constexpr std::size_t kPerWord = 64;

[[nodiscard]] constexpr std::size_t words_for(std::size_t count) {
  return divide_up(count, kPerWord);
}

/// A word with its lowest `count` bits set; `count` is at most 64.
[[nodiscard]] constexpr Word lowest(std::size_t count) {
  return count == kPerWord ? ~Word{0} : (Word{1} << count) - 1;
}

[[nodiscard]] inline bool test(const Word* set, std::size_t i) {
  return (set[i / kPerWord] >> (i % kPerWord) & 1) != 0;
}

inline void add(Word* set, std::size_t i, bool really = true) {
  set[i / kPerWord] |= static_cast<Word>(really) << (i % kPerWord);
}

[[nodiscard]] inline std::size_t count(std::span<const Word> set) {
  std::size_t total = 0;
  for (const Word word : set) total += static_cast<std::size_t>(std::popcount(word));
  return total;
}

[[nodiscard]] inline bool any(std::span<const Word> set) {
  Word all = 0;
  for (const Word word : set) all |= word;
  return all != 0;
}

template <std::size_t kWords>
[[nodiscard]] std::array<Word, kWords> without(std::array<Word, kWords> set,
                                               const std::array<Word, kWords>& others) {
  for (std::size_t w = 0; w < kWords; ++w) set[w] &= ~others[w];
  return set;
}

template <std::size_t kWords>
[[nodiscard]] std::array<Word, kWords> common(std::array<Word, kWords> set,
                                              const std::array<Word, kWords>& others) {
  for (std::size_t w = 0; w < kWords; ++w) set[w] &= others[w];
  return set;
}

/// Steps through the members of a set in ascending order.
class Cursor {
 public:
  explicit Cursor(std::span<const Word> set) : set_(set), rest_(set.empty() ? 0 : set[0]) {
    skip_empty_words();
  }

  bool operator==(std::default_sentinel_t /*end*/) const { return rest_ == 0; }
  std::size_t operator*() const {
    return word_ * kPerWord + static_cast<std::size_t>(std::countr_zero(rest_));
  }
  void operator++() {
    rest_ &= rest_ - 1;
    skip_empty_words();
  }

 private:
  void skip_empty_words() {
    while (rest_ == 0 && ++word_ < set_.size()) rest_ = set_[word_];
  }

  std::span<const Word> set_;
  std::size_t word_ = 0;
  Word rest_;
};

/// The members of a set, for a range-based `for`.
class Members {
 public:
  explicit Members(std::span<const Word> set) : set_(set) {}

  [[nodiscard]] Cursor begin() const { return Cursor(set_); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  std::span<const Word> set_;
};

}  // namespace kinfill::bits
