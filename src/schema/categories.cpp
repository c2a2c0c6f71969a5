#include "schema/categories.hpp"

#include <algorithm>

#include "core/select.hpp"

namespace kinfill::schema {
namespace {

constexpr std::size_t kMostLevels = 100;

using Columns = std::vector<std::uint32_t>;

/// Collective on `comm`. For each of `columns`, whether it has from 2 to kMostLevels levels, and
/// twice as many values.
std::vector<bool> have_few_levels(const Collectives& comm, const io::Sheet& sheet, Range rows,
                                  const Columns& columns, const io::Tick& tick) {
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
    const std::size_t count = levels[i].count();
    few.push_back(count >= 2 && count <= kMostLevels && values[i] >= 2 * count &&
                  !levels[i].too_many());
  }
  return few;
}

}  // namespace

Choices with_categories(const Collectives& comm, const io::Sheet& input, const io::Sheet& train,
                        Choices choices, Tables::Reading reading, const io::Tick& tick) {
  if (choices.transpose) return choices;
  const Names names = names_of(input);
  Columns in_input;
  Columns in_train;
  together(comm, [&] {
    const Names train_names = names_of(train);
    const std::vector<bool> listed = pick(names, choices.columns, "--columns");
    const std::vector<bool> ignored = pick(names, choices.ignore, "--ignore", train_names);
    const auto pairs = pair_up(names, train_names);
    for (std::uint32_t j = 0; j < names.size(); ++j) {
      if (!pairs[j] || ignored[j] || !(listed[j] || choices.columns.empty())) continue;
      const io::Column& column = train.columns()[*pairs[j]];
      const io::Kind own = input.columns()[j].kind;
      if (column.kind != io::Kind::text || column.mixed ||
          (own != io::Kind::text && own != io::Kind::number))
        continue;
      in_input.push_back(j);
      in_train.push_back(*pairs[j]);
    }
  });
  const Range all{0, train.rows()};
  const Range own =
      reading == Tables::Reading::own_table ? all : all.part(comm.rank(), comm.size());
  const std::vector<bool> few = have_few_levels(comm, train, own, in_train, tick);
  Columns found;
  for (std::size_t i = 0; i < few.size(); ++i) {
    if (few[i]) found.push_back(in_input[i]);
  }
  if (!found.empty()) choices.categorical.push_back(list_of(names, found));
  return choices;
}

}  // namespace kinfill::schema
