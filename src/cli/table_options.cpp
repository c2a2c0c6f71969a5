#include "cli/table_options.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <map>

#include "kinfill/error.hpp"

namespace kinfill::cli {
namespace {

constexpr auto kDecimalMarks = std::to_array<std::string_view>({"point", "comma", ".", ","});

char separator_named(std::string_view option, const std::string& word) {
  const std::map<std::string, char> names{
      {"tab", '\t'}, {"\\t", '\t'}, {"space", ' '}, {"comma", ','}, {"semicolon", ';'}};
  if (names.contains(word)) return names.at(word);
  if (word.size() == 1 && std::isalnum(static_cast<unsigned char>(word[0])) == 0 &&
      word.find_first_of("\"\r\n") != 0)
    return word[0];
  throw InputError(
      fmt::format("--{} takes one character, or tab or space, not '{}'", option, word));
}

/// Adds the options for the layout of a text file, each with `prefix` before its name.
void add_layout_options(po::options_description& options, const std::string& prefix,
                        const std::string& file) {
  const auto add = [&](const char* name, const po::value_semantic* kind, const char* meaning) {
    options.add_options()((prefix + name).c_str(), kind, (meaning + file).c_str());
  };
  add("separator", value("CHARACTER"), "what separates the fields of ");
  add("decimal", choice("MARK", kDecimalMarks), "point or comma, in ");
  add("header", whole("N", 0, 900), "N lines lie above the first row of ");
  add("footer", whole("N", 0, 900), "N lines lie below the last row of ");
}

/// The options with `prefix` overrule those without.
io::csv::DialectOptions layout_of(const Arguments& arguments, const std::string& prefix) {
  io::csv::DialectOptions layout;
  for (const std::string& each : {std::string(), prefix}) {
    if (const std::string name = each + "separator"; arguments.has(name.c_str()))
      layout.separator = separator_named(name, arguments.text(name.c_str()));
    if (const std::string name = each + "decimal"; arguments.has(name.c_str()))
      layout.decimal_mark = ".,"[arguments.number(name.c_str()) % 2];
    if (const std::string name = each + "header"; arguments.has(name.c_str()))
      layout.header_lines = arguments.number(name.c_str());
    if (const std::string name = each + "footer"; arguments.has(name.c_str()))
      layout.footer_lines = arguments.number(name.c_str());
  }
  return layout;
}

}  // namespace

po::options_description table_options() {
  po::options_description options(
      "The table (a LIST has names, patterns such as 'LFQ.*', numbers from 0, or ranges)");
  // clang-format off
  options.add_options()
      ("dataset", value("PATH"), "the table in an HDF5 file that has several")
      ("columns", values("LIST"), "use and fill only these")
      ("ignore", values("LIST"), "neither use nor fill these")
      ("missing", values("[LIST=]VALUE"), "VALUE marks a gap, as in --missing=-999")
      ("as-is", "guess nothing about IDs, spellings and codes for gaps")
      ("categorical", values("LIST"), "compare as equal or not, and fill by vote")
      ("round", values("LIST"), "fill with whole numbers")
      ("group-by", values("COLUMN"), "take donors from a row's own group")
      ("time", values("COLUMN[,COLUMN]"), "the rows are a series, or one for each group")
      ("below-limit", values("LIST"), "gaps here are values too low to measure")
      ("log", values("LIST"), "work on the logarithms of these")
      ("fill", values("LIST"), "fill only these; the others still count")
      ("leave", values("RULE"), "gaps that do not apply: 'LIST if COLUMN=VALUE', or with < or >")
      ("max-missing", real("FRACTION", 0, 1), "leave a row with more gaps than this")
      ("fill-all", "fill even an empty row, or a group that never has the column")
      ("transpose", "the samples are the file's columns");
  // clang-format on
  add_layout_options(options, "", "a text file");
  return options;
}

po::options_description train_options() {
  po::options_description options("The donors");
  // clang-format off
  options.add_options()
      ("train", value("FILE"), "take donors from FILE alone, not from INPUT")
      ("train-dataset", value("PATH"), "the table of donors: in FILE, or without --train, in INPUT");
  // clang-format on
  add_layout_options(options, "train-", "FILE alone");
  add_layout_options(options, "input-", "INPUT alone");
  return options;
}

schema::Choices table_choices(const Arguments& arguments) {
  schema::Choices choices;
  choices.input = {arguments.text(arguments.has("TRAIN") ? "TRAIN" : "INPUT"),
                   arguments.text("dataset")};
  if (arguments.has("train") || arguments.has("train-dataset")) {
    choices.train = {arguments.text(arguments.has("train") ? "train" : "INPUT"),
                     arguments.text("train-dataset")};
  } else if (layout_of(arguments, "train-") != layout_of(arguments, "")) {
    throw InputError("an option that starts with --train- needs --train");
  }
  choices.input_text = layout_of(arguments, "input-");
  choices.train_text = layout_of(arguments, "train-");
  choices.as_is = arguments.has("as-is");
  choices.gaps = {.fill = arguments.texts("fill"),
                  .leave = arguments.texts("leave"),
                  .fill_all = arguments.has("fill-all")};
  if (arguments.has("max-missing"))
    choices.gaps.max_missing = arguments.number<double>("max-missing");
  choices.columns = arguments.texts("columns");
  choices.ignore = arguments.texts("ignore");
  choices.missing = arguments.texts("missing");
  choices.categorical = arguments.texts("categorical");
  choices.round = arguments.texts("round");
  choices.group_by = arguments.texts("group-by");
  choices.time = arguments.texts("time");
  choices.log = arguments.texts("log");
  choices.set_below_limit(arguments.texts("below-limit"));
  choices.transpose = arguments.has("transpose");
  return choices;
}

}  // namespace kinfill::cli
