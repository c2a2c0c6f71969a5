#include "schema/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/collectives.hpp"
#include "core/select.hpp"
#include "kinfill/error.hpp"
#include "kinfill/options.hpp"
#include "schema/spelling.hpp"

namespace kinfill::schema {
namespace {

using Columns = std::vector<std::uint32_t>;
using io::Kind;

/// A role for each of `names`.
Roles cast_roles(const Names& names, const Choices& choices) {
  Roles roles(names.size());
  const auto cast = [&](const Lists& lists, std::string_view option, Role role) {
    const std::vector<bool> picked = pick(names, lists, option);
    for (std::size_t j = 0; j < roles.size(); ++j) roles[j] = picked[j] ? role : roles[j];
  };
  cast(choices.round, "--round", Role::rounded);
  cast(choices.categorical, "--categorical", Role::category);
  cast(choices.group_by, "--group-by", Role::group);
  if (std::ranges::count(roles, Role::group) > 1) throw InputError("--group-by takes one column");
  return roles;
}

/// `other` is the job's other table, if any. A column that is ignored need be in only one of them.
Columns columns_in_use(const io::Sheet& sheet, const io::Sheet* other, const Roles& roles,
                       const Choices& choices) {
  const Names names = names_of(sheet);
  const std::vector<bool> listed = pick(names, choices.columns, "--columns");
  const std::vector<bool> ignored =
      pick(names, choices.ignore, "--ignore",
           other != nullptr && !choices.ignore.empty() ? names_of(*other) : Names());
  const std::vector<bool> is_time = pick(names, choices.time, "--time");
  Columns used;
  for (std::uint32_t j = 0; j < names.size(); ++j) {
    const io::Column& column = sheet.columns()[j];
    if (is_time[j]) continue;
    const bool wanted = is_number(roles[j])
                            ? column.kind == Kind::number && (listed[j] || choices.columns.empty())
                            : column.kind != Kind::other;
    if (!wanted && !is_number(roles[j]) && !column.blank &&
        (!ignored[j] || roles[j] == Role::group)) {
      throw InputError(fmt::format("{}: column {} is stored as neither numbers nor plain text{}",
                                   sheet.label(), io::cite(sheet.name_of(j)),
                                   sheet.format().container == io::Container::hdf5
                                       ? "; from pandas, save it with format='table'"
                                       : ""));
    }
    if (!wanted || (ignored[j] && roles[j] != Role::group)) continue;
    if (std::ranges::binary_search(choices.identifiers, j)) continue;
    if (is_number(roles[j])) sheet.check_readable(j, other);
    used.push_back(j);
  }
  if (!names.empty() &&
      std::ranges::all_of(used, [&](std::uint32_t j) { return roles[j] == Role::group; })) {
    throw InputError(fmt::format(
        "{} has no column of numbers{}; see 'kinfill inspect', name columns with --categorical, or "
        "add --header N if its first N lines are not rows",
        sheet.label(),
        choices.columns.empty() && choices.ignore.empty() && choices.identifiers.empty()
            ? ""
            : " in use"));
  }
  return used;
}

/// The training table's column, or row, for each of `wanted` among the input's.
Columns counterparts(const io::Sheet& input, const Names& own, const Columns& wanted,
                     const io::Sheet& train, const Names& others, std::string_view noun) {
  const auto pairs = pair_up(own, others);
  Columns found;
  Columns absent;
  for (const std::uint32_t j : wanted) pairs[j] ? found.push_back(*pairs[j]) : absent.push_back(j);
  if (absent.empty()) return found;
  if (is_nameless(own) || is_nameless(others)) {
    throw InputError(
        fmt::format("{0} has {1} {4}s, but the training table {2} has {3}; unless both name them, "
                    "they must have the same {4}s in the same order",
                    input.label(), own.size(), train.label(), others.size(), noun));
  }
  throw InputError(fmt::format(
      "the training table {} has no {} {}{}", train.label(), noun, mention(own, absent),
      noun == "column" ? "; rename it, or add --ignore " + io::shell_word(list_of(own, absent))
                       : ""));
}

/// The features that `lists` pick, where feature i is `names[used[i]]`. Each list must have some,
/// and what else a pattern matches is passed over.
Columns numbers_picked(const Names& names, const Columns& used, const Roles& roles,
                       const Lists& lists, std::string_view option) {
  std::set<std::uint32_t> features;
  for (const std::string& list : lists) {
    const std::vector<bool> picked = pick(names, {list}, option);
    Columns some = numbers_below(used.size());
    std::erase_if(some, [&](std::uint32_t i) { return !picked[used[i]] || !is_number(roles[i]); });
    if (some.empty())
      throw InputError(
          fmt::format("{}: {} is not among the numbers in use", option, io::cite(list)));
    features.insert(some.begin(), some.end());
  }
  return {features.begin(), features.end()};
}

Columns time_columns(const Names& names, const Roles& roles, const Choices& choices) {
  const std::vector<bool> picked = pick(names, choices.time, "--time");
  Columns columns = numbers_below(names.size());
  std::erase_if(columns, [&](std::uint32_t j) { return !picked[j]; });
  if (columns.size() > 2) throw InputError("--time takes one column, or a date's and a time's");
  if (std::ranges::any_of(columns, [&](std::uint32_t j) { return roles[j] == Role::group; }))
    throw InputError("--time and --group-by name the same column");
  return columns;
}

}  // namespace

Columns samples_in(const io::Sheet& sheet, const Choices& choices, const io::Sheet* other) {
  return columns_in_use(sheet, other, Roles(sheet.columns().size()), choices);
}

Tables::Tables(const Collectives& comm, SharedSheet input, SharedSheet train,
               const Choices& choices)
    : input_sheet_(std::move(input)),
      train_sheet_(std::move(train)),
      identifiers_(choices.identifiers),
      merges_spellings_(choices.merges_spellings) {
  together(comm, [&] { choose(choices); });
}

Tables::Tables(const Collectives& comm, SharedSheet input, SharedSheet model,
               const FittedColumns& fitted, Strategy method, const Choices& choices)
    : input_sheet_(std::move(input)),
      train_sheet_(std::move(model)),
      merges_spellings_(merges_spellings(method, fitted.as_is)),
      is_model_(true) {
  together(comm, [&] {
    // The features take the input's order, as they would beside the training table itself.
    const Columns places = fitted.find_in(*input_sheet_);
    Columns in_model = numbers_below(places.size());
    std::ranges::sort(in_model, {}, [&](std::uint32_t feature) { return places[feature]; });
    Columns used;
    for (const std::uint32_t feature : in_model) {
      used.push_back(places[feature]);
      const auto place = static_cast<std::uint32_t>(features_.roles.size());
      if (std::ranges::binary_search(fitted.features.logged, feature))
        features_.logged.push_back(place);
      if (std::ranges::binary_search(fitted.features.censored, feature))
        features_.censored.push_back(place);
      add_feature(fitted.features.roles[feature]);
      if (fitted.transposed) features_.row_names.push_back(fitted.names[feature]);
    }
    train_.emplace(*train_sheet_, features_, in_model, false);
    if (fitted.transposed) {
      input_.emplace(*input_sheet_, features_, samples_in(*input_sheet_, choices), true, used);
    } else {
      input_.emplace(*input_sheet_, features_, used, false)
          .set_time_columns(fitted.find_time_in(*input_sheet_));
    }
  });
}

void Tables::add_feature(Role role) {
  if (!is_number(role)) features_.levels[static_cast<std::uint32_t>(features_.roles.size())];
  features_.roles.push_back(role);
}

void Tables::choose(const Choices& choices) {
  const io::Sheet& sheet = *input_sheet_;
  const Names names = choices.transpose ? row_names(sheet) : names_of(sheet);
  if (choices.transpose && !choices.time.empty())
    throw InputError("--time does not go with --transpose; give each time a row");
  if (choices.transpose && !choices.below_limit.empty())
    throw InputError(
        "--below-limit does not go with --transpose; leave that out, as each of the file's columns "
        "has its own limit");
  const Roles roles = cast_roles(names, choices);
  const Columns time = time_columns(names, roles, choices);
  Columns used = choices.transpose ? numbers_below(names.size())
                                   : columns_in_use(sheet, train_sheet_.get(), roles, choices);

  if (train_sheet_ && choices.transpose) {
    train_.emplace(
        *train_sheet_, features_, samples_in(*train_sheet_, choices, &sheet), true,
        counterparts(sheet, names, used, *train_sheet_, row_names(*train_sheet_), "row"));
  } else if (train_sheet_) {
    const Names train_names = names_of(*train_sheet_);
    const auto pairs = pair_up(names, train_names);
    const auto is_text_in_train = [&](std::uint32_t j) {
      return is_number(roles[j]) && pairs[j] &&
             train_sheet_->columns()[*pairs[j]].kind != Kind::number;
    };
    std::erase_if(used,
                  [&](std::uint32_t j) { return sheet.columns()[j].blank && is_text_in_train(j); });
    const Columns found = counterparts(sheet, names, used, *train_sheet_, train_names, "column");
    for (std::size_t i = 0; i < used.size(); ++i) {
      if (is_number(roles[used[i]])) train_sheet_->check_readable(found[i]);
      if (!is_text_in_train(used[i])) continue;
      throw InputError(fmt::format(
          "column {0} is numbers in {1}, but not in {2}; add --categorical {3} or --ignore {3}",
          io::cite(sheet.name_of(used[i])), sheet.label(), train_sheet_->label(),
          io::shell_word(list_of(names, {&used[i], 1}))));
    }
    train_.emplace(*train_sheet_, features_, found, false);
    if (!time.empty())
      train_->set_time_columns(
          counterparts(sheet, names, time, *train_sheet_, train_names, "column"));
  }

  for (const std::uint32_t j : used) add_feature(roles[j]);
  features_.logged = numbers_picked(names, used, features_.roles, choices.log, "--log");
  features_.censored =
      numbers_picked(names, used, features_.roles, choices.below_limit, "--below-limit");
  if (choices.transpose) {
    features_.row_names = names;
    input_.emplace(sheet, features_, samples_in(sheet, choices, train_sheet_.get()), true, used);
  } else {
    input_.emplace(sheet, features_, used, false).set_time_columns(time);
  }
}

void Tables::find_levels(const Collectives& comm, const io::Tick& tick, Reading reading) {
  if (features_.levels.empty()) return;
  const auto check = [&](std::uint32_t feature) {
    if (!features_.levels[feature].too_many()) return;
    throw InputError(
        fmt::format("column {} has too many different values for a category or a group; the limit "
                    "is {}, of {} MiB in all",
                    io::cite(input().name_of(feature)), Levels::kMost, Levels::kMostBytes / kMiB));
  };
  together(comm, [&] {
    for (const auto* source : {&input_, &train_}) {
      if (!*source) continue;
      (*source)->visit_levels(
          own_rows(comm, (*source)->rows(), reading),
          [&](RowNumber /*row*/, std::uint32_t feature, const std::string& level) {
            tick();
            features_.levels[feature].add(level, &**source == &train() ? 1 : 0);
            check(feature);
          });
    }
  });
  for (auto& [feature, levels] : features_.levels) levels.settle(comm);
  together(comm, [&] {
    for (const auto& [feature, levels] : features_.levels) {
      check(feature);
      if (features_.roles[feature] != Role::group ||
          levels.all().size() * input().columns() <= kMostGroupCells)
        continue;
      throw InputError(fmt::format("--group-by: {} groups times {} columns is past the limit of {}",
                                   levels.all().size(), input().columns(), kMostGroupCells));
    }
  });
  for (auto& [feature, levels] : features_.levels) {
    if (merges_spellings_) {
      levels.merge_spellings(comm);
    } else {
      levels.merge_booleans(comm);
    }
  }
}

std::vector<io::Path> Tables::files() const {
  std::vector<io::Path> all = input_sheet_->files();
  if (train_sheet_) std::ranges::copy(train_sheet_->files(), std::back_inserter(all));
  return all;
}

std::uint64_t Tables::resident_bytes() const {
  constexpr std::uint64_t kBytesPerColumn = sizeof(io::Column) + 24;  // And where its cells lie.
  constexpr std::uint64_t kBytesPerLevel = 160;
  std::uint64_t bytes = 0;
  for (const auto* sheet : {&input_sheet_, &train_sheet_}) {
    if (!*sheet) continue;
    for (const io::Column& column : (*sheet)->columns()) {
      // A long name lies outside its string, and is copied now and then.
      const bool is_long = column.name.size() > std::string().capacity();
      bytes += kBytesPerColumn + (is_long ? 2 * (column.name.size() + 24) : 0);
    }
  }
  for (const auto& [feature, levels] : features_.levels) {
    const bool is_group = features_.roles[feature] == Role::group;
    bytes += levels.all().size() *
             (kBytesPerLevel + (is_group ? input().columns() * sizeof(double) : 0));
  }
  return bytes;
}

std::vector<std::string> Tables::describe() const {
  const io::Sheet& sheet = *input_sheet_;
  const std::array<std::string_view, 8> titles{input().is_transposed() ? "Samples" : "Using",
                                               "Categorical",
                                               "Grouped by",
                                               "Left out",
                                               "Text, not used",
                                               "Row labels, not used",
                                               "Neither numbers nor text, not used",
                                               "Identifiers, not used unless --columns names them"};
  std::array<Columns, titles.size()> lists;
  const io::ColumnNumbers used = input().sheet_columns();
  for (std::uint32_t j = 0, next = 0; j < sheet.columns().size(); ++j) {
    if (std::ranges::count(input().time_columns(), j) > 0) continue;
    if (next == used.size() || used[next] != j) {
      const auto kind = static_cast<std::size_t>(sheet.columns()[j].kind);
      (std::ranges::binary_search(identifiers_, j) ? lists.back() : lists[3 + kind]).push_back(j);
      continue;
    }
    const Role role = input().is_transposed() ? Role::number : features_.roles[next];
    lists[is_number(role) ? 0 : role == Role::category ? 1 : 2].push_back(j);
    ++next;
  }
  std::vector<std::string> lines = sheet.remarks();
  const Names names = names_of(sheet);
  for (std::size_t i = 0; i < lists.size(); ++i) {
    if (!lists[i].empty())
      lines.push_back(fmt::format("{}: {}", titles[i], mention(names, lists[i])));
  }
  if (!input().time_columns().empty())
    lines.push_back("Time: " + mention(names, input().time_columns()));
  for (const auto& [title, features] :
       {std::pair{"Logarithms", &features_.logged}, {"Gaps below a limit", &features_.censored}}) {
    Columns places;
    for (const std::uint32_t feature : *features)
      places.push_back(input().feature_places()[feature]);
    if (!places.empty())
      lines.push_back(fmt::format("{}: {}", title, mention(input().place_names(), places)));
  }
  for (const auto& [feature, levels] : features_.levels) {
    constexpr std::size_t kMostShown = 12;
    const std::span variants = levels.variants();
    for (const auto& [variant, usual] : variants.first(std::min(variants.size(), kMostShown))) {
      lines.push_back(fmt::format("In {}, {} is taken for {}", input().name_of(feature),
                                  io::cite(variant), io::cite(usual)));
    }
    if (variants.size() > kMostShown)
      lines.back() += fmt::format(", and {} more likewise", variants.size() - kMostShown);
  }
  if (train_sheet_) {
    lines.push_back(fmt::format("Donors: {} rows of {}", train().rows(), train_sheet_->label()));
    if (sheet.has_names() != train_sheet_->has_names() && !(is_model_ && input().is_transposed()))
      lines.emplace_back("  Only one table has names, so columns are matched by position");
    for (const std::string& remark : train_sheet_->remarks()) lines.push_back("  " + remark);
  }
  return lines;
}

}  // namespace kinfill::schema
