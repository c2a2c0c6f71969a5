#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/collectives.hpp"

namespace kinfill::io::csv {

/// What a cell that is not a gap looks like.
enum Form : std::uint8_t {
  // These three are counted. Of the others, it is enough to know the first.
  kText,
  kPoint,        ///< A number only if the point is the decimal mark: 1.5, or 1,234,567.
  kComma,        ///< Only if the comma is.
  kUnsurePoint,  ///< 1.234
  kUnsureComma,  ///< 1,234
  kHuge,         ///< An integer above 2^53.
  kPadded,       ///< An integer with leading zeros.
  kPlain,        ///< Any other number with no point or comma.
};

[[nodiscard]] Form classify(std::string_view text);

/// How many cells of each form a column has, and where the first of each lies.
class Census {
 public:
  /// How many to make copies of at once, however wide the table.
  static constexpr std::size_t kColumnsAtOnce = 1 << 14;

  void add(Form form, std::string_view text, std::uint64_t offset);
  void merge(const Census& other);
  /// Collective on `comm`.
  static void merge_all(std::span<Census> all, const Collectives& comm);

  [[nodiscard]] std::uint64_t total() const;
  [[nodiscard]] std::uint64_t texts() const { return counts_[kText]; }
  /// For any form but kPlain.
  [[nodiscard]] bool has(Form form) const { return highest_[form] != 0; }
  /// Its offset in the file.
  [[nodiscard]] std::uint64_t first(Form form) const { return ~highest_[form]; }
  [[nodiscard]] bool has_one_text() const { return highest_[kHash] == ~highest_[kHash + 1]; }

  /// The decimal mark that most of the cells call for, if any do.
  [[nodiscard]] std::optional<char> own_mark() const;

 private:
  static constexpr std::size_t kUncounted = kComma + 1;
  static constexpr std::size_t kHash = kPlain;
  static_assert(kText < kUncounted && kPoint < kUncounted && kPadded + 1 == kPlain);

  std::array<std::uint64_t, kUncounted + 1> counts_{};
  /// Merged by taking the maximum: each first offset, inverted; then the texts' hash, both ways.
  std::array<std::uint64_t, kHash + 2> highest_{};
};

}  // namespace kinfill::io::csv
