#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "series/position.hpp"
#include "series/timed_rows.hpp"

namespace kinfill::series {

/// An Estimate for every gap of some rows, kept until those rows are filled.
class Estimates {
 public:
  /// Those of one row, in the order of its gaps.
  class Row {
   public:
    explicit Row(std::uint64_t* words) : words_(words) {}

    [[nodiscard]] RowNumber number() const { return words_[0] >> kCountBits; }
    [[nodiscard]] std::size_t gaps() const { return words_[0] % (1 << kCountBits); }
    [[nodiscard]] double time() const { return std::bit_cast<double>(words_[1]); }
    [[nodiscard]] Estimate operator[](std::size_t gap) const;
    void set(std::size_t gap, Estimate estimate) const;

   private:
    friend Estimates;
    static constexpr int kCountBits = 16;
    [[nodiscard]] static std::size_t words_for(std::size_t gaps) { return 2 + 2 * gaps; }
    [[nodiscard]] std::span<std::uint64_t> words() const { return {words_, words_for(gaps())}; }

    /// The row's number and its count of gaps, its time, and then two words for each gap. A kind
    /// takes the lowest byte of the second.
    std::uint64_t* words_;
  };

  Estimates() = default;
  /// Makes room for the gaps of sorted rows, with nothing said of any.
  explicit Estimates(const TimedRows& rows);

  [[nodiscard]] std::uint64_t bytes() const { return (words_ + rows_.size()) * sizeof(Row); }
  /// One for each row that has gaps. At first they are in order of time.
  [[nodiscard]] std::span<const Row> rows() const { return rows_; }

  /// Collective on `comm`. Moves each to the rank that will fill it: the last whose `first_row` is
  /// not above its own. Those ascend with the ranks, but for any that is past all rows.
  void move_to_fillers(const Collectives& comm, RowNumber first_row);
  /// After that, for a row that has gaps.
  [[nodiscard]] Row of(RowNumber number) const;

 private:
  void sort_by_number();

  std::vector<Buffer<std::uint64_t>> pages_;
  std::uint64_t words_ = 0;
  std::vector<Row> rows_;
};

}  // namespace kinfill::series
