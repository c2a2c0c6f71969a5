#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/collectives.hpp"

namespace kinfill::schema {

/// The values that a category or a group takes, each with a number.
class Levels {
 public:
  static constexpr std::size_t kMost = 1'000'000;
  static constexpr std::size_t kMostBytes = 32 * kMiB;

  void add(const std::string& level);
  [[nodiscard]] std::size_t count() const { return codes_.size(); }
  [[nodiscard]] bool too_many() const { return codes_.size() > kMost || bytes_ > kMostBytes; }

  /// Collective on `comm`. Pools what the ranks have added, and numbers it: numbers by value, and
  /// then text by its bytes. It stops early if there are too many.
  void settle(const Collectives& comm);

  [[nodiscard]] const std::vector<std::string>& all() const { return all_; }
  /// One past the last for a gap, and two for any level that is not here. Since a boolean in memory
  /// has no spelling, true and false are also found in another letter case.
  [[nodiscard]] std::uint32_t code_of(const std::string& level) const;
  [[nodiscard]] bool has(const std::string& level) const { return code_of(level) < all_.size(); }

 private:
  std::unordered_map<std::string, std::uint32_t> codes_;
  std::vector<std::string> all_;
  std::size_t bytes_ = 0;
};

}  // namespace kinfill::schema
