#include "job/generate.hpp"

#include <fmt/format.h>

#include <array>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "core/collectives.hpp"

namespace kinfill::cli {
namespace {

constexpr std::string_view kGenerateDescription =
    R"(Writes an HDF5 table to try kinfill on. Its rows fall in clusters, and its columns
are correlated, with their own scales and gap rates. A seed always gives the same
table, on any number of ranks.)";
constexpr std::string_view kGenerateExamples =
    R"(kinfill generate table.h5 --rows 1000000 --columns 8 --gap-rate 0.2)";

constexpr auto kTypes = std::to_array<std::string_view>({"float64", "float32"});

po::options_description generate_options() {
  po::options_description options("Options");
  // clang-format off
  options.add_options()
      ("rows", whole("N", 1)->default_value(100000), "rows in the table")
      ("columns", whole("N", 1, kMaxColumns)->default_value(16), "columns in the table")
      ("gap-rate", real("FRACTION", 0, 1)->default_value(0.1, "0.1"), "the fraction of cells that are gaps")
      ("seed", whole("N")->default_value(1), "picks one of many such tables")
      ("type", choice("TYPE", kTypes)->default_value(0, "float64"), "float64 or float32")
      ("dataset", value("PATH")->default_value("/X"), "where the table goes in OUTPUT")
      ("force", "replace OUTPUT if it exists")
      ("quiet", "print only errors and warnings")
      ("help,h", "print this help");
  // clang-format on
  return options;
}

job::Recipe make_recipe(const Arguments& arguments) {
  const bool single = kTypes.at(arguments.number("type")) == "float32";
  return {.output = {arguments.text("OUTPUT"), arguments.text("dataset")},
          .rows = arguments.number("rows"),
          .columns = arguments.number("columns"),
          .gap_rate = arguments.number<double>("gap-rate"),
          .seed = arguments.number("seed"),
          .type = {.size = single ? sizeof(float) : sizeof(double)},
          .force = arguments.has("force")};
}

void generate(const mpi::Communicator& comm, const Arguments& arguments, Console& console) {
  const job::Recipe recipe = together(comm, [&] { return make_recipe(arguments); });

  const std::uint64_t gaps = job::generate(comm, recipe, console);
  console.say(fmt::format("Wrote {}:{}: {} of {}, with {}", recipe.output.file.string(),
                          recipe.output.dataset, counted(recipe.rows, "row"),
                          counted(recipe.columns, "column"), counted(gaps, "gap")));
}

}  // namespace

Command generate_command() {
  return {"generate",
          {"OUTPUT"},
          "write a table to try it on",
          kGenerateDescription,
          kGenerateExamples,
          generate_options,
          generate};
}

}  // namespace kinfill::cli
