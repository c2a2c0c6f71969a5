#include "schema/gap_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "kinfill/error.hpp"

namespace kinfill::schema {
namespace {

/// Takes the gaps that stay out of a row's set, and counts them.
class RowGaps {
 public:
  RowGaps(std::span<bits::Word> gaps, RowNumber row, LeftGaps* left)
      : gaps_(gaps), row_(row), left_(left) {}

  /// `staying(w)` gives word w of a set of columns.
  template <class Staying>
  void leave(Reason reason, const Staying& staying) {
    for (std::size_t w = 0; w < gaps_.size(); ++w) {
      const bits::Word taken = gaps_[w] & staying(w);
      gaps_[w] &= ~taken;
      if (taken == 0 || left_ == nullptr) continue;
      left_->by_reason[reason] += bits::count({&taken, 1});
      if (reason == kEmptyColumn) continue;
      left_->checksum += Random(taken, row_ * gaps_.size() + w).next();
      for (const std::size_t j : bits::Members({&taken, 1}))
        ++left_->by_feature[w * bits::kPerWord + j];
    }
  }
  void leave_all(Reason reason) {
    leave(reason, [](std::size_t /*w*/) { return ~bits::Word{0}; });
  }

 private:
  std::span<bits::Word> gaps_;
  RowNumber row_;
  LeftGaps* left_;
};

void add_up(LeftGaps& total, const LeftGaps& part) {
  std::ranges::transform(total.by_reason, part.by_reason, total.by_reason.begin(), std::plus());
  if (part.total() == part.by_reason[kEmptyColumn]) return;
  total.by_feature.resize(part.by_feature.size());
  std::ranges::transform(total.by_feature, part.by_feature, total.by_feature.begin(), std::plus());
  total.checksum += part.checksum;
}

}  // namespace

std::uint64_t LeftGaps::total() const { return std::reduce(by_reason.begin(), by_reason.end()); }

std::vector<std::uint64_t> LeftGaps::taken_from(std::vector<std::uint64_t> gaps) const {
  for (std::size_t j = 0; j < by_feature.size(); ++j) gaps[j] -= by_feature[j];
  return gaps;
}

GapRules::GapRules(const Source& source, Strategy method, const GapChoices& given,
                   const FittedColumns* model)
    : source_(source),
      method_(method),
      coordinates_(bits::words_for(source.columns())),
      censored_(coordinates_) {
  for (const std::uint32_t j : source.features().censored) bits::add(censored_.data(), j, true);
  for (std::size_t j = 0; j < source.columns() && !source.is_transposed(); ++j)
    bits::add(coordinates_.data(), j,
              is_fixed(source.sheet_columns()[j], source.features().roles[j]));
  if (model != nullptr) add(model->gaps, model->names, false);
  const bool names_any = !given.fill.empty() || !given.leave.empty();
  add(given, names_any ? source.place_names() : Names(), true);
}

/// A flag that is not a category could only be given a number that means nothing.
bool GapRules::is_fixed(std::uint32_t column, Role role) const {
  const io::Column& described = source_.sheet().columns()[column];
  return described.is_coordinate || (described.is_flag && role == Role::number);
}

GapRules::FeatureSet GapRules::features_in(const Lists& lists, std::string_view option,
                                           const Names& listed) const {
  const std::vector<bool> picked = pick(listed, lists, option);
  const auto pairs = pair_up(source_.place_names(), listed);
  FeatureSet features(coordinates_.size());
  for (std::size_t j = 0; j < source_.columns(); ++j) {
    const std::optional<std::uint32_t> place = pairs[source_.feature_places()[j]];
    bits::add(features.data(), j, place && picked[*place]);
  }
  return features;
}

void GapRules::add(const GapChoices& choices, const Names& listed, bool is_given) {
  fill_all_ |= choices.fill_all;
  if (!(choices.max_missing >= 0 && choices.max_missing <= 1))
    throw InputError(fmt::format("--max-missing must be from 0 to 1, not {}", choices.max_missing));
  max_missing_ = std::min(max_missing_, choices.max_missing);
  if (!choices.fill.empty()) chosen_ = features_in(choices.fill, "--fill", listed);
  for (const std::string& list : choices.fill) {
    if (bits::any(features_in({list}, "--fill", listed))) continue;
    throw InputError(fmt::format(
        "--fill: {} is not in use; if it is text, name it with --categorical", io::cite(list)));
  }
  for (const std::string& rule : choices.leave) {
    constexpr std::string_view kIf = " if ";
    const std::size_t at = rule.find(kIf);
    if (at == std::string::npos)
      throw InputError(fmt::format("--leave takes 'LIST if COLUMN=VALUE', not {}", io::cite(rule)));
    rules_.push_back({features_in({rule.substr(0, at)}, "--leave", listed),
                      {rule.substr(at + kIf.size()), source_, listed},
                      is_given});
  }
}

bool GapRules::may_leave_any(const Evidence& evidence) const {
  const bool has_empty_column =
      bits::count({evidence.in_table(), coordinates_.size()}) < source_.columns();
  const bool needs_evidence =
      method_ == Strategy::learned || group_column(source_.features().roles);
  return has_empty_column || (needs_evidence && !fill_all_) || source_.is_transposed() ||
         !chosen_.empty() || bits::any(coordinates_) || !rules_.empty() || max_missing_ < 1;
}

GapMask GapRules::gaps_to_fill(RowNumber first, TableView block, const Evidence& evidence,
                               LeftGaps* left) const {
  GapMask mask(block);
  if (!may_leave_any(evidence)) return mask;
  std::vector<std::vector<char>> met;
  for (const LeaveRule& rule : rules_) met.push_back(rule.condition.test(first, block));
  const std::size_t compared = block.columns - (group_column(source_.features().roles) ? 1 : 0);
  const auto decide = [&](std::size_t row, LeftGaps* counts) {
    const double share =
        static_cast<double>(bits::count(mask[row])) / static_cast<double>(compared);
    RowGaps gaps(mask.edit(row), first + row, counts);
    if (!chosen_.empty()) gaps.leave(kNotChosen, [&](std::size_t w) { return ~chosen_[w]; });
    gaps.leave(kCoordinate, [&](std::size_t w) { return coordinates_[w]; });
    if (source_.is_transposed() && is_fixed(source_.sheet_columns()[first + row], Role::number))
      gaps.leave_all(kCoordinate);
    for (std::size_t r = 0; r < rules_.size(); ++r) {
      if (met[r][row] != 0)
        gaps.leave(kLeaveRule, [&](std::size_t w) { return rules_[r].features[w]; });
    }
    if (share > max_missing_) gaps.leave_all(kTooManyGaps);
    if (method_ != Strategy::constant)
      gaps.leave(kEmptyColumn, [&](std::size_t w) { return ~evidence.in_table()[w]; });
    if (fill_all_) return;
    if (const bits::Word* held = evidence.in_group_of(block[row]))
      gaps.leave(kGroupLacksColumn, [&](std::size_t w) { return ~(held[w] | censored_[w]); });
    // A row's time is something to go by, and so is a value's being too low to measure.
    if (method_ == Strategy::learned && source_.time_columns().empty() && !bits::any(censored_) &&
        !evidence.can_go_by(block[row]))
      gaps.leave_all(kNothingToGoBy);
  };

  std::mutex adding;
  parallel_pieces(block.rows, std::max<std::size_t>(8, fit_count(1 << 16, block.columns)),
                  [&](Range rows) {
                    LeftGaps part;
                    if (left != nullptr) part.by_feature.resize(block.columns);
                    for (std::size_t row = rows.begin; row < rows.end; ++row) {
                      if (bits::any(mask[row])) decide(row, left != nullptr ? &part : nullptr);
                    }
                    const std::scoped_lock lock(adding);
                    if (left != nullptr) add_up(*left, part);
                  });
  if (left == nullptr) return mask;
  left->rows_by_rule.resize(rules_.size());
  for (std::size_t r = 0; r < rules_.size(); ++r)
    left->rows_by_rule[r] += static_cast<std::uint64_t>(std::ranges::count(met[r], 1));
  return mask;
}

void GapRules::count(RowNumber first, TableView rows, const Evidence& evidence,
                     LeftGaps& left) const {
  const std::uint64_t at_once =
      fit_count(4 * kMiB, GapMask::bytes_per_row(rows.columns) + rules_.size());
  for (Range rest{0, may_leave_any(evidence) ? rows.rows : 0}; !rest.empty();) {
    const Range some = rest.take(at_once);
    static_cast<void>(
        gaps_to_fill(first + some.begin, rows.slice(some.begin, some.size()), evidence, &left));
  }
}

void GapRules::settle(const Collectives& comm, LeftGaps& left) const {
  comm.sum_words(left.by_reason);
  left.checksum = comm.sum(left.checksum);
  if (left.total() > left.by_reason[kEmptyColumn]) {
    left.by_feature.resize(source_.columns());
    comm.sum_words(left.by_feature);
  }
  left.rows_by_rule.resize(rules_.size());
  if (!rules_.empty()) comm.sum_words(left.rows_by_rule);
  together(comm, [&] {
    for (std::size_t r = 0; r < rules_.size(); ++r) {
      const std::string& complaint = rules_[r].condition.complaint_if_unmet();
      if (rules_[r].is_given && left.rows_by_rule[r] == 0 && !complaint.empty())
        throw InputError(complaint);
    }
  });
}

}  // namespace kinfill::schema
