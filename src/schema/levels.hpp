#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/collectives.hpp"

namespace kinfill::schema {

/// The values that a category or a group takes, each with a number.
class Levels {
 public:
  static constexpr std::size_t kMost = 1'000'000;
  static constexpr std::size_t kMostBytes = 32 * kMiB;
  /// More levels than this are identifiers, whose spellings are not compared.
  static constexpr std::size_t kMostRespelled = 1000;

  /// A spelling, and the level that it is taken for.
  using Variant = std::pair<std::string, std::string>;

  /// `uses` counts the cells of the training table.
  void add(const std::string& level, std::uint64_t uses = 1);
  [[nodiscard]] std::size_t count() const { return entries_.size(); }
  [[nodiscard]] bool too_many() const { return entries_.size() > kMost || bytes_ > kMostBytes; }

  /// Collective on `comm`. Pools what the ranks have added, and numbers it: numbers by value, and
  /// then text by its bytes. It stops early if there are too many.
  void settle(const Collectives& comm);
  /// Collective on `comm`, once settled. From now on, any spelling of a level stands for the one
  /// that is used most, unless its case may mean something.
  void merge_spellings(const Collectives& comm);
  /// The same for true and false alone, in a spelling that the training table lacks. A typed
  /// boolean has no spelling of its own.
  void merge_booleans(const Collectives& comm);

  [[nodiscard]] const std::vector<std::string>& all() const { return all_; }
  [[nodiscard]] const std::vector<Variant>& variants() const { return variants_; }
  /// One past the last for a gap, and two for any level that is not here. Since a boolean in memory
  /// has no spelling, true and false are also found in another letter case.
  [[nodiscard]] std::uint32_t code_of(const std::string& level) const;
  [[nodiscard]] bool has(const std::string& level) const { return code_of(level) < all_.size(); }

 private:
  struct Entry {
    std::uint32_t code = 0;
    std::uint64_t uses = 0;  ///< On this rank.
  };

  /// The level that a spelling stands for, which may be itself.
  [[nodiscard]] const std::string& usual_spelling(const std::string& level) const;
  void number_all();

  std::unordered_map<std::string, Entry> entries_;
  std::unordered_map<std::string, std::string> by_plain_spelling_;
  std::vector<std::string> all_;
  std::vector<Variant> variants_;
  std::size_t bytes_ = 0;
};

}  // namespace kinfill::schema
