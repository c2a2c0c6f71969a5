#include "learn/encoding.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "core/share_out.hpp"
#include "kinfill/error.hpp"
#include "method/scale.hpp"
#include "stats/order_statistics.hpp"
#include "stats/robust_spread.hpp"

namespace kinfill::learn {
namespace {

constexpr std::size_t kMostInputs = 320;
constexpr std::size_t kMostCommonLevels = 32;
constexpr double kLeastShare = 0.02;

using Codes = std::vector<std::uint32_t>;

void set_flag(std::uint64_t& word) {
  const std::atomic_ref flag(word);
  if (flag.load(std::memory_order_relaxed) == 0) flag.store(1, std::memory_order_relaxed);
}

/// Collective on `comm`. For each column, 1 if it has a value that is not whole.
Collectives::Words find_fractions(TableView train, const Collectives& comm) {
  Collectives::Words found(train.columns);
  parallel_for(train.rows, train.columns, [&](std::size_t row) {
    for (std::size_t j = 0; j < train.columns; ++j) {
      if (std::trunc(train[row][j]) != train[row][j] && !is_gap(train[row][j])) set_flag(found[j]);
    }
  });
  comm.max_words(found);
  return found;
}

/// Collective on `comm`. The codes that occur in each column that has levels, in ascending order.
std::vector<Codes> codes_in(TableView train, std::span<const Margin> margins,
                            const Collectives& comm) {
  Codes coded = numbers_below(margins.size());
  std::erase_if(coded, [&](std::uint32_t j) { return is_number(margins[j].role); });
  const auto for_cells = [&](const auto& visit) {
    for (std::size_t row = 0; row < train.rows && !coded.empty(); ++row) {
      for (const std::uint32_t j : coded) {
        if (!is_gap(train[row][j])) visit(j, margins[j].code_in(train[row][j]));
      }
    }
  };
  Collectives::Words starts(margins.size() + 1);
  for_cells([&](std::size_t j, std::uint64_t code) {
    starts[j + 1] = std::max(starts[j + 1], code + 1);
  });
  comm.max_words(starts);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Collectives::Words occurs(starts.back());
  for_cells([&](std::size_t j, std::uint32_t code) { occurs[starts[j] + code] = 1; });
  comm.max_words(occurs);

  std::vector<Codes> codes(margins.size());
  for (const std::uint32_t j : coded) {
    codes[j] = numbers_below(starts[j + 1] - starts[j]);
    std::erase_if(codes[j], [&](std::uint32_t code) { return occurs[starts[j] + code] == 0; });
  }
  return codes;
}

void find_common_levels(std::span<const double> cells, const Codes& all, std::size_t most,
                        Margin& margin) {
  std::map<std::uint32_t, std::size_t> counts{{all.front(), 0}};
  for (const double cell : cells) ++counts[margin.code_in(cell)];
  std::vector<std::pair<std::uint32_t, std::size_t>> levels(counts.begin(), counts.end());
  std::ranges::stable_sort(levels, std::greater(), [](const auto& level) { return level.second; });
  // A level that the sample missed keeps the first one's share below 1.
  const auto total = static_cast<double>(cells.size() + (counts.size() < all.size() ? 1 : 0));
  for (const auto& [code, count] : std::span(levels).first(std::min(most, levels.size()))) {
    const double share = all.size() == 1 ? 1 : static_cast<double>(count) / total;
    if (share < kLeastShare && !margin.ranks.empty()) break;
    margin.ranks.push_back(
        static_cast<std::uint32_t>(std::ranges::lower_bound(all, code) - all.begin()));
    margin.shares.push_back(share);
    margin.codes.push_back(code);
  }
}

}  // namespace

Encoding::Encoding(TableView train, TableView sample, std::span<const Role> roles,
                   const Collectives& comm)
    : rows_(comm.sum(RowNumber{train.rows})), margins_(roles.size()) {
  const Extremes extremes = column_extremes(train, comm);
  const Collectives::Words fractions = find_fractions(train, comm);
  const std::vector<double> deviations = measure_spreads(train, Scale::standard, comm).units;
  for (std::size_t j = 0; j < columns(); ++j) {
    margins_[j].role = roles[j];
    margins_[j].is_empty = is_gap(extremes.lowest[j]);
    if (margins_[j].is_empty || !is_number(roles[j])) continue;
    margins_[j].is_whole = fractions[j] == 0;
    margins_[j].deviation = deviations[j];
  }

  const std::size_t knots = std::clamp<std::size_t>((1 << 19) / columns(), 16, 128);
  std::vector<Warp> warps = share_out<Warp>(comm, columns(), [&](std::size_t j) {
    if (margins_[j].is_empty || !is_number(roles[j])) return Warp();
    return Warp(observed_cells(sample, j),
                static_cast<double>(rows_) / static_cast<double>(sample.rows), extremes.lowest[j],
                extremes.highest[j], knots);
  });

  const std::vector<Codes> codes = codes_in(train, margins_, comm);
  const auto numbers = static_cast<std::size_t>(std::ranges::count_if(roles, is_number));
  const std::size_t most_levels =
      is_wide()
          ? kMostCommonLevels
          : std::min(kMostCommonLevels, 1 + fit_count(kMostInputs - numbers, columns() - numbers));
  parallel_for(columns(), sample.rows, [&](std::size_t j) {
    margins_[j].warp = std::move(warps[j]);
    if (!codes[j].empty())
      find_common_levels(observed_cells(sample, j), codes[j], most_levels, margins_[j]);
  });
  lay_out();
}

Encoding::Encoding(std::span<const Role> roles, MessageReader& reader)
    : rows_(reader.get<RowNumber>()), margins_(roles.size()) {
  for (std::size_t j = 0; j < columns(); ++j) {
    Margin& margin = margins_[j];
    margin.role = roles[j];
    margin.is_empty = reader.get<std::uint8_t>() != 0;
    margin.is_whole = reader.get<std::uint8_t>() != 0;
    margin.deviation = reader.get<double>();
    margin.warp = Warp(reader);
    margin.ranks = reader.get_vector<std::uint32_t>();
    margin.shares = reader.get_vector<double>();
    if (margin.ranks.size() != margin.shares.size() ||
        margin.ranks.empty() != (margin.is_empty || is_number(margin.role)))
      throw std::out_of_range("not an encoding");
  }
  lay_out();
}

void Encoding::save(MessageWriter& writer) const {
  writer.put(rows_);
  for (const Margin& margin : margins_) {
    writer.put(std::uint8_t{margin.is_empty});
    writer.put(std::uint8_t{margin.is_whole});
    writer.put(margin.deviation);
    margin.warp.save(writer);
    writer.put_array(margin.ranks);
    writer.put_array(margin.shares);
  }
}

void Encoding::lay_out() {
  std::size_t next = 0;
  for (Margin& margin : margins_) {
    const std::size_t count = is_number(margin.role) ? (margin.varies() ? 1 : 0)
                              : margin.is_empty      ? 0
                                                     : margin.ranks.size() - 1;
    margin.inputs = {next, next + count};
    next += count;
    row_collision_ *= margin.collision();
  }
}

void Encoding::find_codes(TableView train, const Collectives& comm) {
  const std::vector<Codes> codes = codes_in(train, margins_, comm);
  together(comm, [&] {
    for (std::size_t j = 0; j < columns(); ++j) {
      margins_[j].codes.clear();
      for (const std::uint32_t rank : margins_[j].ranks) {
        if (rank >= codes[j].size()) throw InputError("the model does not match its own rows");
        margins_[j].codes.push_back(codes[j][rank]);
      }
    }
  });
}

void Encoding::encode(std::span<const double> row, std::span<float> inputs) const {
  for (std::size_t j = 0; j < columns(); ++j) {
    const Margin& margin = margins_[j];
    const std::span<float> own = inputs.subspan(margin.inputs.begin, margin.inputs.size());
    if (own.empty()) continue;
    std::ranges::fill(own, static_cast<float>(kGap));
    if (is_gap(row[j])) continue;
    if (is_number(margin.role)) {
      own[0] = static_cast<float>(margin.warp.score(row[j]));
    } else if (const std::uint32_t code = margin.code_in(row[j]);
               std::ranges::count(margin.codes, code) > 0) {
      for (std::size_t i = 0; i < own.size(); ++i) own[i] = margin.codes[i + 1] == code ? 1 : 0;
    }
  }
}

}  // namespace kinfill::learn
