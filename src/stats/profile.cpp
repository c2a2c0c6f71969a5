#include "stats/profile.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/parallel.hpp"
#include "kinfill/options.hpp"

namespace kinfill {
namespace {

/// Keeps the highest two different values. It passes over a NaN, and has no branch.
[[gnu::always_inline]] inline void rank_in(double value, double& top, double& below) {
  const double loser = value > top ? top : value;
  below = value != top && loser > below ? loser : below;
  top = value > top ? value : top;
}

}  // namespace

Profile::Profile(std::size_t columns) : width_(columns), figures_(kFigures * columns) {
  std::fill_n(figures_.begin(), kCount * width_, -kInfinity);
}

/// Takes in this profile's width of `rows`, from `first_column` on.
void Profile::add_rows(TableView rows, std::size_t first_column) {
  std::array<double*, kFigures> of{};
  for (std::size_t f = 0; f < kFigures; ++f) of[f] = figure(static_cast<Figure>(f));
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const double* cells = rows[row].data() + first_column;
    const double* before = rows[row == 0 ? 0 : row - 1].data() + first_column;
    const double counts_falls = row == 0 ? 0 : 1;
#pragma omp simd
    for (std::size_t j = 0; j < width_; ++j) {
      const double cell = cells[j];
      const double value = is_gap(cell) ? 0 : cell;
      of[kTop][j] = cell > of[kTop][j] ? cell : of[kTop][j];
      rank_in(-cell, of[kNegatedBottom][j], of[kNegatedAboveBottom][j]);
      of[kCount][j] += is_gap(cell) ? 0.0 : 1.0;
      of[kZeros][j] += cell == 0 ? 1.0 : 0.0;
      of[kSum][j] += value;
      of[kSquares][j] += value * value;
      of[kFractions][j] += std::abs(std::abs(value) + 0x1p52 - 0x1p52 - std::abs(value));
      of[kFalls][j] += cell > before[j] ? 0.0 : counts_falls;
    }
  }
}

void Profile::merge(const Profile& other, std::size_t first_column) {
  for (std::size_t j = 0; j < other.width_; ++j) {
    double& top = figure(kTop)[first_column + j];
    top = std::max(top, other.at(kTop, j));
    for (const Figure theirs : {kNegatedBottom, kNegatedAboveBottom}) {
      rank_in(other.at(theirs, j), figure(kNegatedBottom)[first_column + j],
              figure(kNegatedAboveBottom)[first_column + j]);
    }
    for (const Figure sum : {kCount, kSum, kSquares, kFractions, kFalls, kZeros})
      figure(sum)[first_column + j] += other.at(sum, j);
  }
}

void Profile::add(TableView block) {
  constexpr std::size_t kTileColumns = 256;
  constexpr std::size_t kTileRows = 2048;
  std::mutex merging;
  const std::size_t across = divide_up(width_, kTileColumns);
  const std::size_t down = divide_up(block.rows, kTileRows);
  parallel_for(across * down, kTileRows * std::min(width_, kTileColumns), [&](std::size_t tile) {
    const Range strip = Range{0, width_}.part(tile % across, across);
    const Range rows = Range{0, block.rows}.part(tile / across, down);
    Profile part(strip.size());
    part.add_rows(block.slice(rows.begin, rows.size()), strip.begin);
    const std::scoped_lock lock(merging);
    merge(part, strip.begin);
  });
  rows_ += block.rows;
}

void Profile::merge_all(const Collectives& comm) {
  if (comm.size() == 1) return;
  constexpr std::size_t kColumnsAtOnce = 1 << 15;
  for (Range rest{0, width_}; !rest.empty();) merge_columns(rest.take(kColumnsAtOnce), comm);
  comm.sum_words({&rows_, 1});
}

void Profile::merge_columns(Range columns, const Collectives& comm) {
  // Each rank merges a share of the columns, and a sum with zeros then hands them to all.
  std::vector<Collectives::Words> parcels(comm.size());
  for (std::size_t peer = 0; peer < comm.size(); ++peer) {
    const Range share = columns.part(peer, comm.size());
    for (std::size_t i = 0; i < kFigures * share.size(); ++i) {
      parcels[peer].push_back(std::bit_cast<std::uint64_t>(
          at(static_cast<Figure>(i / share.size()), share.begin + i % share.size())));
    }
  }
  const Collectives::Words received = comm.trade(std::move(parcels));
  const Range own = columns.part(comm.rank(), comm.size());
  Profile merged(own.size());
  Profile part(own.size());
  for (auto word = received.begin(); word != received.end();) {
    for (double& each : part.figures_) each = std::bit_cast<double>(*word++);
    merged.merge(part, 0);
  }
  Collectives::Words all(kFigures * columns.size());
  for (std::size_t i = 0; i < merged.figures_.size(); ++i) {
    all[i / own.size() * columns.size() + own.begin - columns.begin + i % own.size()] =
        std::bit_cast<std::uint64_t>(merged.figures_[i]);
  }
  comm.sum_words(all);
  for (std::size_t i = 0; i < all.size(); ++i) {
    figure(static_cast<Figure>(i / columns.size()))[columns.begin + i % columns.size()] =
        std::bit_cast<double>(all[i]);
  }
}

Profile::Column Profile::operator[](std::size_t j) const {
  const double count = std::max(1.0, at(kCount, j));
  const double mean = at(kSum, j) / count;
  const double range = std::max(0.0, at(kTop, j) + at(kNegatedBottom, j));
  const double variance = at(kSquares, j) / count - mean * mean;
  return {.observed = static_cast<std::uint64_t>(at(kCount, j)),
          .zeros = static_cast<std::uint64_t>(at(kZeros, j)),
          .lowest = -at(kNegatedBottom, j),
          .next_lowest = -at(kNegatedAboveBottom, j),
          .highest = at(kTop, j),
          .variance = std::min(range * range / 4, std::max(0.0, variance)),
          .is_whole = at(kFractions, j) == 0,
          .rises = at(kFalls, j) == 0};
}

std::uint64_t Profile::gaps() const {
  std::uint64_t gaps = 0;
  for (std::size_t j = 0; j < width_; ++j)
    gaps += rows_ - static_cast<std::uint64_t>(at(kCount, j));
  return gaps;
}

std::vector<std::uint64_t> Profile::gaps_by_column() const {
  std::vector<std::uint64_t> gaps;
  for (std::size_t j = 0; j < width_; ++j) gaps.push_back(rows_ - (*this)[j].observed);
  return gaps;
}

}  // namespace kinfill
