#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "schema/gap_codes.hpp"

namespace kinfill::schema {

/// Gathers the cells of a job's tables that would be misread, so that the run stops once and says
/// how to deal with them all.
class Review {
 public:
  /// Options will name the columns of `input`, which must outlive this. With a model, they cannot
  /// leave any out.
  explicit Review(const Source& input, bool may_ignore = true)
      : input_(input), may_ignore_(may_ignore) {}

  /// The words and bounds among the numbers of the input or the training table.
  void add_mixed_columns(const Source& table);
  void add_unusable(const Source& table, const UnusableCells& cells);
  void add_codes(const Source& table, const GapCodes& codes, const Profile& profile);

  /// A line for each thing that is wrong.
  [[nodiscard]] std::vector<std::string> findings() const;
  /// The values that may mark gaps, but not so surely that the run stops.
  [[nodiscard]] const std::vector<io::Hint>& hints() const { return hints_; }
  /// What puts them all right, as typed in a shell. Empty if no options can.
  [[nodiscard]] std::string options() const;
  /// Throws InputError if anything is wrong. The message has `command` with the options added.
  void check(const std::string& command) const;

 private:
  /// Where a value or a word marks gaps.
  struct Marker {
    std::set<std::uint32_t> features;
    bool is_real_elsewhere = false;
  };

  [[nodiscard]] std::string list_for(const std::set<std::uint32_t>& features) const;
  [[nodiscard]] std::string option_for(const std::string& text, const Marker& marker) const;

  const Source& input_;
  bool may_ignore_;
  bool needs_mending_ = false;
  std::vector<std::string> findings_;
  std::vector<io::Hint> hints_;
  std::map<double, Marker> codes_;
  std::map<std::string, Marker> words_;
  std::set<double> unusable_;
  std::set<std::string> ignored_;  ///< Items of a list.
  std::set<std::uint32_t> with_limits_;
};

}  // namespace kinfill::schema
