#include "job/inspect.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/pipes.hpp"
#include "cli/table_options.hpp"
#include "core/collectives.hpp"

namespace kinfill::cli {
namespace {

constexpr std::string_view kInspectDescription =
    R"(Lists a file's datasets, and each column's kind, gaps and range. It points out
IDs, codes for gaps and gaps that may not apply, and gives a command to start from.)";
constexpr std::string_view kInspectExamples = R"(kinfill inspect data.csv)";

constexpr std::size_t kMostProblems = 40;
constexpr std::size_t kMostDatasets = 200;
constexpr std::size_t kMostColumns = 2000;

void list_datasets(const job::Inspection& found, Console& console) {
  std::vector<io::Entry> entries = found.datasets;
  if (entries.empty()) return;
  // Where there are tables, small lists and scalars are only counted.
  const auto is_table = [](const io::Entry& entry) { return entry.objection.empty(); };
  const std::size_t others = std::ranges::none_of(entries, is_table)
                                 ? 0
                                 : std::erase_if(entries, [&](const io::Entry& entry) {
                                     return !is_table(entry) && !entry.is_bulky;
                                   });
  console.answer("Datasets:");
  for (const io::Entry& entry : std::span(entries).first(std::min(entries.size(), kMostDatasets)))
    console.answer("  " + entry.text());
  if (entries.size() > kMostDatasets)
    console.answer(fmt::format("  and {} more", entries.size() - kMostDatasets));
  if (others > 0)
    console.answer(fmt::format("  and {} that cannot be one alone", counted(others, "dataset")));
  console.answer("");
}

void list_columns(const job::Inspection& found, Console& console) {
  console.answer(fmt::format("{}: {} of {}", found.label, counted(found.rows, "row"),
                             counted(found.columns.size(), "column")));
  for (const std::string& remark : found.remarks) console.answer(remark);
  std::size_t width = 4;
  for (const auto& column : found.columns)
    width = std::clamp<std::size_t>(column.name.size(), width, 64);
  const auto line = [&](const auto&... cells) {
    const std::string text =
        fmt::format("{0:>5}  {1:<{7}}  {2:<7} {3:>13} {4:>6}  {5:>13}  {6:>13}", cells..., width);
    console.answer(text.substr(0, text.find_last_not_of(' ') + 1));
  };
  console.answer("");
  line("#", "name", "kind", "gaps", "", "lowest", "highest");
  for (std::size_t j = 0; j < std::min(found.columns.size(), kMostColumns); ++j) {
    const auto& column = found.columns[j];
    const auto number = [](double value) {
      return is_gap(value) ? "" : fmt::format("{:.7g}", value);
    };
    const double share = 100.0 * static_cast<double>(column.gaps) / static_cast<double>(found.rows);
    std::string name = column.name;
    std::ranges::replace(name, '\n', ' ');
    line(j, name, column.kind, counted(column.gaps),
         column.gaps == 0 ? "" : fmt::format("{:.1f}%", share), number(column.lowest),
         number(column.highest));
  }
  if (found.columns.size() > kMostColumns)
    console.answer(fmt::format("  and {} more", found.columns.size() - kMostColumns));
  console.answer("");
}

po::options_description inspect_options() {
  po::options_description options = table_options();
  options.add_options()("help,h", "print this help");
  return options;
}

void inspect(const mpi::Communicator& comm, const Arguments& arguments, Console& console) {
  schema::Choices choices = together(comm, [&] { return table_choices(arguments); });
  const io::Path input = choices.input.file;
  const Pipes pipes(comm, choices);
  const job::Inspection found = job::inspect(comm, choices, console);

  list_datasets(found, console);
  if (found.must_choose) {
    const auto table = std::ranges::find(found.datasets, "", &io::Entry::objection);
    if (table == found.datasets.end()) return console.answer("None of them is a table of numbers.");
    return console.answer(fmt::format("Choose a table, as in:\n  kinfill inspect {} --dataset {}",
                                      io::shell_word(input.string()), io::shell_word(table->path)));
  }
  list_columns(found, console);
  std::string command = arguments.carry_to_impute(table_options());
  if (!found.remedy.empty()) command += " " + found.remedy;
  for (const std::string& objection :
       std::span(found.objections).first(std::min(found.objections.size(), kMostProblems))) {
    console.answer("Problem: " + objection);
  }
  for (const io::Hint& hint : found.hints) {
    console.answer("Hint: " + hint.text());
    if (!hint.option.empty()) command += " " + hint.option;
  }
  for (const io::Hint& hint : found.structural_gaps) console.answer("Hint: " + hint.text());
  console.answer(fmt::format("Start from:\n  {}", command));
}

}  // namespace

Command inspect_command() {
  return {"inspect",
          {"INPUT"},
          "show its columns, gaps and pitfalls",
          kInspectDescription,
          kInspectExamples,
          inspect_options,
          inspect};
}

}  // namespace kinfill::cli
