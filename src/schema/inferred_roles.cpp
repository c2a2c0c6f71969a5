#include "schema/inferred_roles.hpp"

#include <algorithm>

#include "core/select.hpp"
#include "schema/identifiers.hpp"
#include "schema/spelling.hpp"

namespace kinfill::schema {
namespace {

constexpr std::size_t kMostLevels = 100;

using Columns = std::vector<std::uint32_t>;

/// Collective on `comm`. For each of `columns`, whether it has from 2 to kMostLevels levels, and
/// twice as many values.
std::vector<bool> have_few_levels(const Collectives& comm, const io::Sheet& sheet, Range rows,
                                  const Columns& columns, bool merges, const io::Tick& tick) {
  std::vector<Levels> levels(columns.size());
  Collectives::Words values(columns.size());
  together(comm, [&] {
    // Free text soon has too many, and is then read no more.
    for (Columns open = numbers_below(columns.size()); !rows.empty() && !open.empty();) {
      tick();
      Columns read;
      for (const std::uint32_t i : open) read.push_back(columns[i]);
      const std::vector<std::string> texts =
          sheet.read_text(sheet.take_text_rows(rows, read.size()), read, io::Wording::levels);
      const auto has_too_many = [&](std::uint32_t i) { return levels[i].count() > kMostLevels; };
      for (std::size_t cell = 0; cell < texts.size(); ++cell) {
        const std::uint32_t i = open[cell % open.size()];
        values[i] += texts[cell].empty() ? 0 : 1;
        if (!has_too_many(i)) levels[i].add(texts[cell]);
      }
      std::erase_if(open, has_too_many);
    }
  });
  comm.sum_words(values);
  std::vector<bool> few;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    levels[i].settle(comm);
    const bool has_few = levels[i].count() <= kMostLevels && !levels[i].too_many();
    if (has_few && merges) levels[i].merge_spellings(comm);
    const std::size_t count = levels[i].all().size();
    few.push_back(has_few && count >= 2 && values[i] >= 2 * count);
  }
  return few;
}

/// Collective on `comm`. For each of some columns of numbers, whether it is an identifier.
std::vector<bool> are_identifiers(const Collectives& comm, const io::Sheet& sheet, Range own,
                                  const Columns& columns) {
  if (columns.empty()) return {};
  constexpr std::uint64_t kMostRows = 4096;
  constexpr std::uint64_t kMostCells = 1 << 20;
  const std::uint64_t wanted = std::min(kMostRows, fit_count(kMostCells, columns.size()));
  RowNumber above = own.size();
  comm.sum_below({&above, 1});
  const Table part = together(comm, [&] {
    Table rows(std::min(own.size(), wanted - std::min(wanted, above)), columns.size());
    sheet.read(own.begin, columns, rows.span());
    return rows;
  });
  const std::vector<double> head = comm.concatenate(part.view().cells());
  const RowNumber rows = comm.sum(own.size());
  std::vector<bool> verdicts;
  std::vector<double> first(head.size() / columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (std::size_t row = 0; row < first.size(); ++row)
      first[row] = head[row * columns.size() + i];
    verdicts.push_back(is_identifier(sheet.columns()[columns[i]], first, rows));
  }
  return verdicts;
}

/// Some columns of the input, and the same of the training table.
struct ColumnPairs {
  Columns in_input;
  Columns in_train;

  void add(std::uint32_t input, std::uint32_t train) {
    in_input.push_back(input);
    in_train.push_back(train);
  }
};

}  // namespace

Choices with_inferred_roles(const Collectives& comm, const io::Sheet& input, const io::Sheet& train,
                            Choices choices, Strategy method, Tables::Reading reading,
                            const io::Tick& tick) {
  const bool learns = method == Strategy::learned;
  choices.merges_spellings = merges_spellings(method, choices.as_is);
  const bool has_flags = std::ranges::any_of(input.columns(), &io::Column::is_flag) ||
                         std::ranges::any_of(train.columns(), &io::Column::is_flag);
  if (choices.transpose || method == Strategy::constant || !(learns || has_flags)) return choices;
  const Names names = names_of(input);
  ColumnPairs texts;
  ColumnPairs numbers;
  std::vector<bool> is_category(names.size());
  together(comm, [&] {
    const Names train_names = names_of(train);
    const std::vector<bool> listed = pick(names, choices.columns, "--columns");
    const std::vector<bool> ignored = pick(names, choices.ignore, "--ignore", train_names);
    const std::vector<bool> rounded = pick(names, choices.round, "--round");
    const std::vector<bool> coded = pick(names, choices.categorical, "--categorical");
    const std::vector<bool> grouping = pick(names, choices.group_by, "--group-by");
    const std::vector<bool> filled = pick(names, choices.gaps.fill, "--fill");
    const std::vector<bool> timing = pick(names, choices.time, "--time");
    const auto pairs = pair_up(names, train_names);
    for (std::uint32_t j = 0; j < names.size(); ++j) {
      const io::Column& own = input.columns()[j];
      if (!pairs[j] || ignored[j] || !(listed[j] || choices.columns.empty()) || rounded[j] ||
          coded[j] || grouping[j] || timing[j] || own.kind > io::Kind::text)
        continue;
      const io::Column& column = train.columns()[*pairs[j]];
      if (column.kind == io::Kind::text && learns) texts.add(j, *pairs[j]);
      if (column.kind != io::Kind::number) continue;
      const bool guesses = learns && !choices.as_is;
      is_category[j] = own.is_flag || column.is_flag || (guesses && column.padded && !column.mixed);
      if (guesses && !listed[j] && !filled[j] && !column.is_coordinate) numbers.add(j, *pairs[j]);
    }
  });

  const Range own = own_rows(comm, train.rows(), reading);
  const std::vector<bool> few =
      have_few_levels(comm, train, own, texts.in_train, choices.merges_spellings, tick);
  for (std::size_t i = 0; i < few.size(); ++i) is_category[texts.in_input[i]] = few[i];
  const std::vector<bool> identify = are_identifiers(comm, train, own, numbers.in_train);
  for (std::size_t i = 0; i < identify.size(); ++i) {
    if (!identify[i]) continue;
    choices.identifiers.push_back(numbers.in_input[i]);
    is_category[numbers.in_input[i]] = false;
  }
  Columns categories = numbers_below(names.size());
  std::erase_if(categories, [&](std::uint32_t j) { return !is_category[j]; });
  if (!categories.empty()) choices.categorical.push_back(list_of(names, categories));
  return choices;
}

}  // namespace kinfill::schema
