#include "search/filters/product_queries.hpp"

#include <algorithm>

namespace kinfill::product {
namespace {

constexpr std::uint32_t twice(int lane) { return static_cast<Lane>(lane) * 0x0001'0001U; }

/// For each of a quad's columns, which of the 16 sets of gaps have it.
constexpr auto kSetsWithColumn = [] {
  std::array<std::array<std::uint8_t, 16>, 4> masks{};
  for (std::size_t column = 0; column < 4; ++column) {
    for (std::size_t set = 0; set < 16; ++set) masks[column][set] = (set >> column & 1) * 0xFF;
  }
  return masks;
}();

/// Makes one stage's tables and constants from its codes.
void charge_stage(std::span<const std::int8_t> codes, int toll, QueryCodes::Stage& stage,
                  QueryCodes::Section* sections) {
  std::array<int, kStageColumns> weights{};  // What a donor's gap takes from the whole sum.
  int squares = 0;
  int observed = 0;
  int total_weight = 0;
  for (std::size_t j = 0; j < codes.size(); ++j) {
    const bool seen = codes[j] != kGapCode;
    const int square = seen ? codes[j] * codes[j] : 0;
    weights[j] = seen ? square - toll : 0;
    squares += square;
    observed += seen ? 1 : 0;
    total_weight += std::abs(weights[j]);
  }

  // Rounding up adds less than one to each weight, so their sizes sum to at most 255.
  const int unit = total_weight / 2 / (255 - observed) + 1;
  int start = 0;
  for (int& weight : std::span(weights).first(codes.size())) {
    const auto quotient =
        static_cast<int>(static_cast<float>(weight) / static_cast<float>(2 * unit));
    weight = quotient + (quotient * 2 * unit < weight ? 1 : 0);
    start += std::max(0, weight);
  }
  for (std::size_t quad = 0; quad < codes.size() / 4; ++quad) {
    std::array<std::uint8_t, 16> table{};
    for (std::size_t column = 0; column < 4; ++column) {
      const auto added = static_cast<std::uint8_t>(-weights[4 * quad + column]);
#pragma omp simd
      for (std::size_t set = 0; set < 16; ++set) table[set] += added & kSetsWithColumn[column][set];
    }
    sections[quad / 2].tables[quad % 2] = table;
  }

  // Each column may lose a unit to its weight and a half to its stored square; `squares`, a half.
  const int bias = observed * (unit + 1) + 1;
  // Too large a bias for a lane leaves nothing of any sum, which is safe.
  stage.bias = twice(std::min(bias, 0xFFFF));
  stage.constant = twice(squares / 2 - start * unit + bias);
  stage.unit = twice(unit);
  stage.table_start = twice(start * 257);
}

}  // namespace

void QueryCodes::reset(const Donors& donors, const ColumnOrder& order, std::size_t size,
                       std::size_t stage_columns) {
  donors_ = &donors;
  order_ = &order;
  size_ = size;
  most_error_ = 0;
  stage_columns_ = stage_columns;
  padded_columns_ = round_up(order.numbers().size(), kSectionColumns);
  sums_per_square_ = kRelativeMargin / static_cast<double>(2 << stage_shift(order.size()));
  const std::size_t stages = divide_up(order.numbers().size(), stage_columns);
  queries_.resize(size);
  codes_.resize(size * padded_columns_);
  scratch_.resize(order.size());
  stages_.resize(size * stages);
  sections_.resize(size * stages * sections_in(stage_columns));
}

void QueryCodes::assign(std::size_t slot, std::span<const double> row, double tightest_limit) {
  const double error = code_row(row, donors_->grid(), scratch_.data());
  const auto codes = std::span(codes_).subspan(slot * padded_columns_, padded_columns_);
  const auto columns = order_->numbers();
  std::ranges::fill(codes.subspan(columns.size()), kGapCode);
  std::ranges::transform(columns, codes.begin(), [&](auto j) { return scratch_[j]; });

  const auto offset = [](int code) { return kTopCode - (code == kGapCode ? 0 : code); };
  Range rest{0, columns.size()};
  for (std::size_t at = slot; !rest.empty(); at += size_) {
    const Range stage = rest.take(stage_columns_);
    bits::Word lacking = 0;
    for (std::size_t place = stage.end; place-- > stage.begin;) {
      lacking = 2 * lacking + (codes[place] == kGapCode ? 1 : 0);
    }
    stages_[at].gaps = lacking;
    Section* sections = &sections_[at * sections_in(stage_columns_)];
    for (std::size_t pair = 0; pair < 4 * sections_in(stage.size()); ++pair) {
      const std::int8_t* two = &codes[stage.begin + 2 * pair];
      sections[pair / 4].pairs[pair % 4] = twice(offset(two[0]) | offset(two[1]) << 8);
    }
  }
  const std::size_t observed = row.size() - std::ranges::count(scratch_, kGapCode);
  queries_[slot] = {
      .error = (error + donors_->error()) / std::sqrt(std::max<std::size_t>(1, observed)),
      .observed = static_cast<float>(observed),
      .share =
          to_lane(0x1p16 * static_cast<double>(observed) / static_cast<double>(row.size()) + 1)};
  most_error_ = std::max(most_error_, queries_[slot].error);
  charge(slot, best_toll(tightest_limit));
}

int QueryCodes::best_toll(double tightest_limit) const {
  if (tightest_limit == kInfinity) return 0;
  constexpr double kRoomToFall = 0.85;
  constexpr double kHighest = 2048;  // Beyond this, tolls alone fill a lane.
  const double steps = donors_->grid().steps_per_unit;
  return static_cast<int>(std::min(kHighest, kRoomToFall * tightest_limit * steps * steps));
}

void QueryCodes::update_toll(std::size_t slot, double tightest_limit) {
  queries_[slot].followed = tightest_limit;
  const int best = best_toll(tightest_limit);
  const auto toll = static_cast<int>(queries_[slot].toll);
  if (std::abs(toll - best) * 6 > best) charge(slot, best);  // 7/6 of the best is under the limit.
}

void QueryCodes::charge(std::size_t slot, int toll) {
  queries_[slot].toll = static_cast<float>(toll);
  queries_[slot].last_limit = kGap;
  Range rest{slot * padded_columns_, (slot + 1) * padded_columns_};
  for (std::size_t at = slot; !rest.empty(); at += size_) {
    const Range stage = rest.take(stage_columns_);
    charge_stage(std::span(codes_).subspan(stage.begin, stage.size()), toll, stages_[at],
                 &sections_[at * sections_in(stage_columns_)]);
  }
}

}  // namespace kinfill::product
