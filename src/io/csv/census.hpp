#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/collectives.hpp"
#include "io/markers.hpp"

namespace kinfill::io::csv {

/// What a cell looks like, unless it is a gap in any kind of column.
enum Form : std::uint8_t {
  // Of these, the census knows where the first lies.
  kText,
  kPoint,        ///< A number only if the point is the decimal mark: 1.5, or 1,234,567.
  kComma,        ///< Only if the comma is.
  kUnsurePoint,  ///< 1.234
  kUnsureComma,  ///< 1,234
  kHuge,         ///< An integer above 2^53.
  kPadded,       ///< An integer with leading zeros.
  kStars,        ///< A gap among numbers, but a rating in a column that has none.
  kPlain,        ///< Any other number with no point or comma.
};

/// The form of a number, or else kText.
[[nodiscard]] Form classify(std::string_view text);

/// How many cells of each form a column has, and where the first of each lies.
class Census {
 public:
  /// How many to make copies of at once, however wide the table.
  static constexpr std::size_t kColumnsAtOnce = 1 << 14;

  /// Takes in a cell of the column that `markers` know as `column`.
  void add(std::string_view text, std::uint64_t offset, const Markers& markers, std::size_t column);
  void merge(const Census& other);
  /// Collective on `comm`.
  static void merge_all(std::span<Census> all, const Collectives& comm);

  /// The cells that are not gaps among numbers: the sum of the next three.
  [[nodiscard]] std::uint64_t total() const { return numbers() + texts() + bounds(); }
  [[nodiscard]] std::uint64_t numbers() const { return counts_[kNumbers]; }
  [[nodiscard]] std::uint64_t texts() const { return counts_[kTexts]; }
  /// Such as "<0.5".
  [[nodiscard]] std::uint64_t bounds() const { return counts_[kBounds]; }
  /// Those of the numbers that have a flag after them.
  [[nodiscard]] std::uint64_t flagged() const { return counts_[kFlagged]; }
  /// The cells that are not gaps, if the column is of numbers, or if it is of text.
  [[nodiscard]] std::uint64_t observed(bool as_numbers) const {
    return as_numbers ? total() - counts_[kMarkedByValue] : total() + counts_[kGapWords];
  }
  /// For any form but kPlain.
  [[nodiscard]] bool has(Form form) const { return highest_[form] != 0; }
  /// Its offset in the file.
  [[nodiscard]] std::uint64_t first(Form form) const { return ~highest_[form]; }

  /// The decimal mark that most of the cells call for, if any do.
  [[nodiscard]] std::optional<char> own_mark() const;

 private:
  enum Count : std::uint8_t {
    kNumbers,
    kTexts,
    kBounds,
    kFlagged,
    kMarkedByValue,
    kGapWords,
    kPointLead,  ///< Cells of the form kPoint less those of kComma, modulo 2^64.
    kCounts
  };

  std::array<std::uint64_t, kCounts> counts_{};
  std::array<std::uint64_t, kPlain> highest_{};  ///< Each first offset, inverted.
};

}  // namespace kinfill::io::csv
