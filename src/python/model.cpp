// The compiled part of kinfill.Imputer. kinfill/_core.pyi describes it.

#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "draw/ensemble.hpp"
#include "io/number.hpp"
#include "io/publication.hpp"
#include "kinfill/error.hpp"
#include "model/sheet_imputer.hpp"
#include "python/bindings.hpp"
#include "python/working.hpp"
#include "report/advice.hpp"
#include "report/page.hpp"

namespace kinfill::python {
namespace {

using namespace nb::literals;
using model::SheetImputer;
using Texts = std::vector<std::string>;
using TableOptions = std::map<std::string, Texts>;

/// A column's name, kind, dictionary, precision and limits.
using Described = std::tuple<std::string, std::string, Texts, int, std::vector<double>>;

std::vector<model::CodedColumn> coded_columns(std::vector<Described>&& described) {
  std::vector<model::CodedColumn> columns;
  for (auto& [name, kind, dictionary, precision, limits] : described) {
    auto& [column, texts, bits, own_limits] = columns.emplace_back();
    column.name = std::move(name);
    if (kind == "text") column.kind = io::Kind::text;
    column.holds_times = kind == "time";
    if (kind == "other" || kind == "time") column.kind = io::Kind::other;
    if (kind == "label") column.kind = io::Kind::label;
    column.beyond_doubles = kind == "large integer";
    texts = std::move(dictionary);
    bits = precision;
    own_limits = std::move(limits);
  }
  return columns;
}

schema::Choices choices_from(TableOptions given) {
  schema::Choices choices;
  choices.columns = given["columns"];
  choices.ignore = given["ignore"];
  choices.missing = given["missing"];
  choices.round = given["round"];
  choices.categorical = given["categorical"];
  choices.group_by = given["group_by"];
  choices.time = given["time"];
  choices.log = given["log"];
  choices.set_below_limit(given["below_limit"]);
  choices.transpose = given.contains("transpose");
  choices.as_is = given.contains("as_is");
  choices.gaps = {
      .fill = given["fill"], .leave = given["leave"], .fill_all = given.contains("fill_all")};
  for (const std::string& share : given["max_missing"])
    choices.gaps.max_missing = io::parse_number(share).value_or(kGap);
  return choices;
}

struct FittedModel {
  std::unique_ptr<const SheetImputer> imputer;
  Texts warnings{};
  std::optional<std::map<std::string, double>> errors{};
};

FittedModel fit_model(const Array<const double>& cells, std::vector<Described> columns,
                      TableOptions table, const nb::dict& options, bool tunes, std::uint64_t seed,
                      const std::optional<io::Path>& report, const std::string& call, int threads) {
  FittedModel fitted;
  SheetImputer::Request request{
      choices_from(std::move(table)), options_from(options), {}, seed, report.has_value()};
  const auto is_given = [&](const OptionSpec& option) {
    return options.contains(nb::str(option.name.data(), option.name.size()));
  };
  if (!options.contains("method")) request.options.strategy = implied_method(is_given, tunes);
  for (const OptionSpec& option : option_table()) {
    const bool given = is_given(option);
    if (given && !option.applies_to(request.options)) {
      throw InputError(fmt::format("{} does not go with the method '{}'", option.name,
                                   name_of(request.options.strategy)));
    }
    if (option.tuned != nullptr) request.free.*option.tuned = tunes && !given;
  }
  io::Publication publication({});
  request.on_hint = [&](const io::Hint& hint) { fitted.warnings.push_back(hint.text()); };
  request.on_evaluation = [&](const tune::Evaluation& evaluation, const schema::Source& train,
                              std::vector<io::Hint> structural_gaps,
                              const std::optional<series::Outage>& outage) {
    std::ranges::move(report::cautions_about(evaluation), std::back_inserter(fitted.warnings));
    fitted.errors = {{"chosen", evaluation.chosen.error},
                     {"defaults", evaluation.defaults.error},
                     {"mean", evaluation.baselines.front().error}};
    if (report)
      publication.add_text(
          *report,
          report::make_page(evaluation, train,
                            {call, KINFILL_VERSION, {}, std::move(structural_gaps), outage}));
  };
  Working working(threads);
  request.tick = [&] { working.obey_signals(); };
  fitted.imputer = std::make_unique<SheetImputer>(
      kAlone, rows_of(cells), coded_columns(std::move(columns)), request, model::make_local_index);
  publication.commit();
  if (const auto& expected = fitted.imputer->expected_error()) {
    fitted.errors = {{"chosen", expected->error},
                     {"mean", expected->error_of_mean},
                     {"share_right", expected->share_right},
                     {"share_right_of_mode", expected->share_right_of_mode}};
    if (!is_gap(expected->error_of_interpolation))
      fitted.errors->emplace("interpolation", expected->error_of_interpolation);
  }
  return fitted;
}

/// `where` is what a ModelFile is opened with.
template <class... Where>
FittedModel open(int threads, const Where&... where) {
  const Working working(threads);
  return {std::make_unique<SheetImputer>(kAlone, model::ModelFile(kAlone, where...),
                                         model::make_local_index)};
}

std::tuple<std::vector<Texts>, Texts> transform_columns(
    const FittedModel& fitted, const Array<double>& cells, std::vector<Described> described,
    TableOptions table, const Array<bool>& filled, const std::vector<Array<double>>& draws,
    std::uint64_t seed, const std::vector<Array<double>>& bounds, int threads) {
  SheetImputer::Uncertainty wanted{.seed = seed};
  for (const Array<double>& draw : draws) wanted.draws.push_back(rows_of(draw));
  if (!bounds.empty())
    std::tie(wanted.low, wanted.high) = std::pair(rows_of(bounds.at(0)), rows_of(bounds.at(1)));
  std::vector<model::CodedColumn> columns = coded_columns(std::move(described));
  Working working(threads);
  auto outcome = fitted.imputer->transform(
      rows_of(cells), columns, choices_from(std::move(table)), rows_of(filled),
      [&](RowNumber /*done*/) { working.obey_signals(); }, wanted);
  std::vector<Texts> dictionaries;
  dictionaries.reserve(columns.size());
  for (model::CodedColumn& column : columns) dictionaries.push_back(std::move(column.dictionary));
  return {std::move(dictionaries), std::move(outcome.warnings)};
}

nb::dict settings_of(const FittedModel& fitted) {
  const Options& options = fitted.imputer->description().options;
  nb::dict settings;
  for (const OptionSpec& option : option_table()) {
    if (!option.applies_to(options)) continue;
    settings[nb::cast(option.name)] =
        option.is_switch ? nb::cast(!option.is_default(options))
        : option.choices.empty()
            ? std::visit([](auto number) { return nb::cast(number); }, option.get(options))
            : nb::cast(option.text(options));
  }
  return settings;
}

nb::dict gap_options_of(const FittedModel& fitted) {
  const schema::FittedColumns& columns = fitted.imputer->description().columns;
  const auto or_none = [](const Texts& texts) {
    return texts.empty() ? nb::none() : nb::cast(texts);
  };
  nb::dict options;
  options["seed"] = fitted.imputer->description().seed;
  options["as_is"] = columns.as_is;
  options["fill"] = or_none(columns.gaps.fill);
  options["leave"] = or_none(columns.gaps.leave);
  options["max_missing"] =
      columns.gaps.max_missing < 1 ? nb::cast(columns.gaps.max_missing) : nb::none();
  options["fill_all"] = columns.gaps.fill_all;
  const auto listed = [&](const std::vector<std::uint32_t>& places) {
    return or_none(places.empty() ? Texts() : Texts{schema::list_of(columns.names, places)});
  };
  options["time"] = listed(columns.time);
  for (auto [name, places] :
       {std::pair{"log", columns.features.logged}, {"below_limit", columns.features.censored}}) {
    for (std::uint32_t& place : places) place = columns.used[place];
    options[name] = listed(places);
  }
  return options;
}

/// Every column's name, and its role if it is used.
std::vector<std::tuple<std::string, std::optional<std::string_view>>> columns_of(
    const FittedModel& fitted) {
  constexpr auto kRoles =
      std::to_array<std::string_view>({"number", "round", "categorical", "group_by"});
  const schema::FittedColumns& columns = fitted.imputer->description().columns;
  std::vector<std::tuple<std::string, std::optional<std::string_view>>> all;
  for (const std::string& name : columns.names) all.emplace_back(name, std::nullopt);
  for (std::size_t feature = 0; feature < columns.used.size(); ++feature) {
    std::get<1>(all[columns.used[feature]]) =
        kRoles.at(static_cast<std::size_t>(columns.features.roles[feature]));
  }
  return all;
}

/// What a cell of a column with limits holds, as the program would read it. Either or both are NaN.
/// There is nothing for any other text.
std::optional<std::tuple<double, double>> number_and_limit(std::string_view text) {
  if (const std::string_view limit = io::limit_in(text); !limit.empty())
    return {{kGap, io::parse_limit(limit, '.')}};
  if (text.empty() || io::is_gap_word(text)) return {{kGap, kGap}};
  if (const auto number = io::parse_number(text)) return {{*number, kGap}};
  return {};
}

nb::bytes to_bytes(const FittedModel& fitted, int threads) {
  Bytes all;
  {
    const Working working(threads);
    fitted.imputer->write([&](std::uint64_t /*offset*/, std::span<const std::byte> bytes) {
      all.insert(all.end(), bytes.begin(), bytes.end());
    });
  }
  return nb::bytes(all.data(), all.size());
}

}  // namespace

void bind_model(nb::module_& module) {
  const auto columns = [](const FittedModel& fitted) -> const schema::FittedColumns& {
    return fitted.imputer->description().columns;
  };
  module.def("pick", [](const Texts& names, const Texts& lists, std::string_view option) {
    return schema::pick(names, lists, option);
  });
  module.attr("MOST_DRAWS") = draw::Ensemble::kMostDraws;
  module.def("number_and_limit", &number_and_limit);
  nb::class_<FittedModel>(module, "Model")
      .def_static("fit", &fit_model, "cells"_a.noconvert(), "columns"_a, "table"_a, "options"_a,
                  "tunes"_a, "seed"_a, "report"_a.none(), "call"_a, "threads"_a)
      .def_static("load", [](const io::Path& file,
                             int threads) { return open(threads, file, io::Tick([] {})); })
      .def_static("from_bytes",
                  [](const nb::bytes& bytes, int threads) {
                    return open(threads, std::as_bytes(std::span(bytes.c_str(), bytes.size())));
                  })
      .def("to_bytes", &to_bytes)
      .def("save",
           [](const FittedModel& fitted, const io::Path& file, int threads) {
             const Working working(threads);
             fitted.imputer->save(file);
           })
      .def("transform", &transform_columns, "cells"_a.noconvert(), "columns"_a, "table"_a,
           "filled"_a.noconvert(), "draws"_a.noconvert(), "seed"_a, "bounds"_a.noconvert(),
           "threads"_a)
      .def_ro("warnings", &FittedModel::warnings)
      .def_ro("errors", &FittedModel::errors)
      .def_prop_ro("settings", &settings_of)
      .def_prop_ro("columns", &columns_of)
      .def_prop_ro("missing",
                   [=](const FittedModel& fitted) {
                     Texts rules = columns(fitted).missing;
                     std::erase_if(rules, [](const std::string& rule) {
                       return rule.ends_with(io::Markers::kUnderLimit);
                     });
                     return rules;
                   })
      .def_prop_ro("gap_options", &gap_options_of)
      .def_prop_ro("transposed",
                   [=](const FittedModel& fitted) { return columns(fitted).transposed; });
}

}  // namespace kinfill::python
