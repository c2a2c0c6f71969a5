#include "model/sheet_imputer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "impute/check.hpp"
#include "impute/local_index.hpp"
#include "io/number.hpp"
#include "io/publication.hpp"
#include "kinfill/error.hpp"
#include "model/gap_signs.hpp"
#include "model/logarithms.hpp"
#include "model/uncertain_fill.hpp"
#include "schema/hints.hpp"
#include "schema/inferred_roles.hpp"
#include "schema/review.hpp"
#include "schema/structural_gaps.hpp"

namespace kinfill::model {
namespace {

Table read_checked(const schema::Source& source, Range rows) {
  Table table(rows.size(), source.columns());
  source.read(rows.begin, table.span());
  source.check_cells(rows.begin, table.view());
  return table;
}

/// Collective on `comm`.
Profile profile_of(const Collectives& comm, TableView own_rows) {
  Profile profile(own_rows.columns);
  profile.add(own_rows);
  profile.merge_all(comm);
  return profile;
}

/// The number that is spelled as `level`; NaN if there is none, as for "007".
double number_of(const std::string& level) {
  const double number = io::parse_number(level).value_or(kGap);
  return io::format_number(number) == level ? number : kGap;
}

/// The cell that stands for each of a category's levels in one of the caller's columns.
class LevelCells {
 public:
  LevelCells(const schema::Levels& levels, const CodedColumn& column)
      : levels_(levels), cells_(levels.all().size(), kGap) {
    if (column.column.kind != io::Kind::number) {
      for (std::size_t place = column.dictionary.size(); place-- > 0;) {
        const std::string& text = column.dictionary[place];
        const std::uint32_t code = levels.code_of(text);
        if (code >= cells_.size()) continue;
        // A fill has the model's spelling, which a boolean cannot take.
        const bool is_boolean =
            io::equal_but_for_case(text, "true") || io::equal_but_for_case(text, "false");
        if (text == levels.all()[code] || (is_boolean && is_gap(cells_[code])))
          cells_[code] = static_cast<double>(place);
      }
      return;
    }
    std::ranges::transform(levels.all(), cells_.begin(), number_of);
  }

  double of(std::uint32_t code, CodedColumn& column) {
    if (is_gap(cells_[code])) {
      cells_[code] = static_cast<double>(column.dictionary.size());
      column.dictionary.push_back(levels_.all()[code]);
    }
    return cells_[code];
  }

 private:
  const schema::Levels& levels_;
  std::vector<double> cells_;
};

/// New rows on their way through a model.
class NewRows {
 public:
  NewRows(const schema::FittedColumns& fitted, TableSpan cells, std::vector<CodedColumn> columns,
          const schema::Choices& choices)
      : fitted_(fitted), columns_(std::move(columns)), sheet_(cells, columns_) {
    sheet_.settle({}, fitted.markers_for(sheet_, choices.missing), [] {});
    places_ = fitted.find_in(sheet_);
    if (fitted.transposed) samples_ = schema::samples_in(sheet_, choices);
    const schema::Source& source =
        fitted.transposed ? source_.emplace(sheet_, fitted.features, samples_, true, places_)
                          : source_.emplace(sheet_, fitted.features, places_, false);
    source_.value().set_time_columns(fitted.find_time_in(sheet_));
    coded_ = read_checked(source, {0, source.rows()});

    for (const auto& [feature, levels] : fitted.features.levels) {
      CodedColumn numbers;
      CodedColumn& column = fitted.transposed ? numbers : columns_[places_[feature]];
      const bool is_blank = !fitted.transposed && sheet_.columns()[places_[feature]].blank;
      const auto text = std::ranges::find_if(levels.all(), is_gap, number_of);
      if (column.column.kind == io::Kind::number && text != levels.all().end()) {
        if (!is_blank) {
          throw InputError(fmt::format(
              "column {} holds numbers, but in the model it has the level {}; make it text",
              io::cite(source.name_of(feature)), io::cite(*text)));
        }
        column.column.kind = io::Kind::text;  // Nothing but gaps can be of any type.
      }
      if (fitted.features.roles[feature] == Role::category)
        level_cells_.try_emplace(feature, levels, column);
    }
    warn_of_new_levels(source);
  }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  [[nodiscard]] const schema::Source& source() const { return source_.value(); }

  /// As the search sees them.
  [[nodiscard]] TableSpan coded() { return coded_.span(); }

  /// Copies the `gaps` of some coded rows, from sample `first` on, to a table like the caller's.
  /// Those that are still gaps are passed over, and the rest flagged in `filled` unless it is
  /// empty.
  void put(RowNumber first, const GapMask& gaps, TableView rows, TableSpan to,
           Rows<bool> filled = {}) const {
    parallel_for(rows.rows, rows.columns, [&](std::size_t i) {
      for (const std::size_t feature : bits::Members(gaps[i])) {
        if (is_gap(rows[i][feature])) continue;
        const std::size_t row = fitted_.transposed ? places_[feature] : first + i;
        const std::size_t column = fitted_.transposed ? samples_[first + i] : places_[feature];
        to[row][column] = rows[i][feature];
        if (filled.data != nullptr) filled[row][column] = true;
      }
    });
  }

  /// The same for fills, whose levels it first makes the caller's.
  void put_fills(RowNumber first, const GapMask& gaps, TableSpan fills, TableSpan to,
                 Rows<bool> filled = {}) {
    for (auto& [feature, cells] : level_cells_) {
      CodedColumn numbers;
      CodedColumn& column = fitted_.transposed ? numbers : columns_[places_[feature]];
      for (std::size_t row = 0; row < fills.rows; ++row) {
        double& fill = fills[row][feature];
        if (bits::test(gaps[row].data(), feature) && !is_gap(fill))
          fill = cells.of(category_level(fill), column);
      }
    }
    put(first, gaps, fills, to, filled);
  }

  /// The caller's, with any levels that fills have added.
  std::vector<CodedColumn> columns() && { return std::move(columns_); }

 private:
  void warn_of_new_levels(const schema::Source& source) {
    const schema::Features& features = fitted_.features;
    const auto has_new_level = [&](const auto& entry) {
      const auto& [feature, levels] = entry;
      const auto code = static_cast<std::uint32_t>(levels.all().size() + 1);
      const double cell = features.roles[feature] == Role::category ? category_cell(code) : code;
      RowNumber row = 0;
      while (row < source.rows() && coded()[row][feature] != cell) ++row;
      return row < source.rows();
    };
    if (std::ranges::none_of(features.levels, has_new_level)) return;
    std::map<std::uint32_t, std::set<std::string>> unseen;
    source.visit_levels({0, source.rows()},
                        [&](RowNumber /*row*/, std::uint32_t feature, const std::string& level) {
                          if (!level.empty() && !features.levels.at(feature).has(level))
                            unseen[feature].insert(level);
                        });
    for (const auto& [feature, levels] : unseen)
      warnings_.push_back(schema::new_levels_text(source.name_of(feature), levels));
  }

  const schema::FittedColumns& fitted_;
  std::vector<CodedColumn> columns_;
  MemorySheet sheet_;
  std::vector<std::uint32_t> places_;   ///< Of the features, in the sheet.
  std::vector<std::uint32_t> samples_;  ///< Likewise, if it is transposed.
  std::optional<schema::Source> source_;
  Table coded_;
  std::unordered_map<std::uint32_t, LevelCells> level_cells_;
  std::vector<std::string> warnings_;
};

}  // namespace

SheetImputer::SheetImputer(const Collectives& comm, TableView cells,
                           std::vector<CodedColumn> columns, const Request& request,
                           const MakeIndex& make_index)
    : comm_(comm) {
  const auto sheet = together(comm, [&] {
    auto own = std::make_shared<MemorySheet>(cells, std::move(columns));
    own->settle({}, schema::FittedColumns().markers_for(*own, request.tables.missing), [] {});
    return own;
  });
  const bool learns = request.options.strategy == Strategy::learned;
  constexpr auto kOwnTable = schema::Tables::Reading::own_table;
  schema::Tables tables(
      comm, sheet, nullptr,
      schema::with_inferred_roles(comm, *sheet, *sheet, request.tables, request.options.strategy,
                                  kOwnTable, request.tick));
  const schema::Source& train = tables.input();
  const Roles& roles = tables.features().roles;
  const RowNumber rows = comm.sum(train.rows());
  together(comm, [&] {
    check_options(request.options, roles);
    Stages::check(train, request.options.strategy);
    if (request.free != TunedOptions{} && request.options.strategy != Strategy::neighbors)
      throw InputError(fmt::format("the method '{}' has no settings to choose",
                                   name_of(request.options.strategy)));
    if (request.options.strategy == Strategy::constant &&
        std::ranges::count(roles, Role::category) > 0)
      throw InputError("the method 'constant' cannot fill a category");
    check_fittable(rows, roles.size(), sheet->label());
  });
  tables.find_levels(comm, request.tick, kOwnTable);
  own_rows_ = together(comm, [&] { return read_checked(train, {0, train.rows()}); });
  description_ = {request.options, schema::FittedColumns::of(train, request.tables), rows,
                  request.seed};

  const Profile profile = take_evidence({});
  std::vector<io::Hint> hints;
  if (!request.tables.as_is) hints = check_gap_codes(train, own_rows_.view(), profile, {});
  std::optional<schema::GapRules> rules;
  schema::LeftGaps left;
  together(comm, [&] {
    rules.emplace(train, request.options.strategy, request.tables.gaps)
        .count(0, own_rows_.view(), evidence_.value(), left);
  });
  rules.value().settle(comm, left);
  if (request.on_hint) {
    const auto topics =
        schema::HintTopics::left_by(request.options, request.free, request.tables.as_is);
    std::ranges::for_each(hints, request.on_hint);
    std::ranges::for_each(schema::find_hints(train, profile, topics), request.on_hint);
  }
  const std::optional<io::Hint> low_gaps = find_low_gaps(comm, train, own_rows_.view(), profile);
  if (low_gaps && request.on_hint) request.on_hint(*low_gaps);
  std::optional<SeriesSigns> series_signs;
  if (learns) series_signs.emplace(comm, train, own_rows_.view());
  Stages& stages = stages_.emplace(comm, description_.columns.features, request.options, nullptr);
  const Stages::Input input = stages.fit({comm, train, {0, train.rows()}, request.tick}, own_rows_,
                                         profile, request.seed, request.wants_report);
  if (const auto hint = stages.hint(); hint && request.on_hint) request.on_hint(*hint);
  make_own_index(make_index);
  tune::Task task{.roles = roles,
                  .train_rows = description_.rows,
                  .input_rows = description_.rows,
                  .gaps = profile.gaps_by_column(),
                  .given = request.options,
                  .free = request.free,
                  .seed = request.seed,
                  .wants_overview = request.wants_report,
                  .tick = request.tick};
  stages.adapt(task, input);
  const auto fit = [&]() -> const FittedImputer& {
    stages.fit_method(imputer_, *index_, description_.options,
                      {.seed = request.seed, .tick = request.tick});
    return imputer_.value();
  };
  if (request.wants_report || request.free != TunedOptions{}) {
    tune::Evaluation evaluation =
        learns ? tune::evaluate_learned(*index_, task, fit) : tune::evaluate(*index_, task);
    stages.annotate(evaluation, learns ? imputer_.value().learned() : nullptr);
    evaluation.is_withheld |= low_gaps.has_value();
    description_.options = evaluation.chosen.options;
    std::vector<io::Hint> structural_gaps;
    if (request.wants_report)
      structural_gaps =
          schema::find_structural_gaps(comm, tables, request.tables.gaps, kOwnTable, request.tick);
    if (request.on_evaluation)
      request.on_evaluation(evaluation, train, std::move(structural_gaps), stages.outage());
  }
  description_.parts = (imputer_ ? *imputer_ : fit()).parts();
  description_.stages = stages.fitted();
  if (!learns) return;
  const Learned& learned = *imputer_.value().learned();
  expected_error_ = stages.expected_error(learned, left.taken_from(task.gaps));
  if (low_gaps) expected_error_->withhold();
  const std::optional<io::Hint> as_series = series_signs.value().hint(learned, task.gaps);
  if (as_series && !expected_error_->is_withheld && request.on_hint) request.on_hint(*as_series);
}

Profile SheetImputer::take_evidence(std::span<const std::uint32_t> logged) {
  Profile profile = profile_of(comm_, own_rows_.view());
  evidence_.emplace(comm_, own_rows_.view(), description_.columns.features, profile);
  train_ranges_.resize(profile.columns());
  schema::widen(train_ranges_, profile, logged);
  return profile;
}

std::vector<io::Hint> SheetImputer::check_gap_codes(const schema::Source& source,
                                                    TableView own_rows, const Profile& profile,
                                                    std::vector<schema::ValueRange> real) const {
  const auto scan = [&](const auto& visit) { visit(own_rows); };
  schema::Review review(source);
  review.add_codes(source, schema::find_gap_codes(comm_, source, profile, scan, real), profile);
  together(comm_, [&] { review.check(""); });
  return review.hints();
}

void SheetImputer::make_own_index(const MakeIndex& make_index) {
  index_ = make_index(own_rows_);
  // The learned method replaces the index's rows, which a model's file still needs.
  const TableView indexed = index_->shard().cells;
  together(comm_, [&] {
    if (description_.options.strategy == Strategy::learned && indexed.data != own_rows_.view().data)
      own_rows_ = copy_of(indexed);
  });
}

SheetImputer::SheetImputer(const Collectives& comm, const ModelFile& file,
                           const MakeIndex& make_index)
    : comm_(comm), description_(file.description()) {
  const schema::Features& features = description_.columns.features;
  own_rows_ = together(comm, [&] {
    Table rows = read_checked({file, features, numbers_below(features.roles.size()), false},
                              Range{0, file.rows()}.part(comm.rank(), comm.size()));
    file.check_unchanged();
    return rows;
  });
  take_evidence(features.logged);
  make_own_index(make_index);
  stages_.emplace(comm, features, description_.options, description_.stages)
      .fit_method(imputer_, *index_, description_.options,
                  {.saved = description_.parts, .seed = description_.seed});
  description_.parts = imputer_.value().parts();
}

SheetImputer::Outcome SheetImputer::transform(TableSpan cells, std::vector<CodedColumn>& columns,
                                              const schema::Choices& choices, Rows<bool> filled,
                                              const OnProgress& on_progress,
                                              const Uncertainty& wanted) const {
  std::optional<NewRows> rows;
  std::optional<GapMask> gaps;
  schema::LeftGaps left;
  together(comm_, [&] {
    if (wanted.is_wanted())
      UncertainFill::check(description_.options.strategy, description_.parts.learned.get());
    NewRows& own = rows.emplace(description_.columns, cells, columns, choices);
    const schema::GapRules rules(own.source(), description_.options.strategy, {},
                                 &description_.columns);
    gaps = rules.gaps_to_fill(0, own.coded(), evidence_.value(), &left);
  });
  const TableSpan coded = rows.value().coded();
  const schema::Source& source = rows.value().source();
  const bool seeks_codes = !choices.as_is && !description_.columns.as_is;
  if (seeks_codes || !source.features().logged.empty()) {
    const Profile profile = profile_of(comm_, coded);
    if (seeks_codes) check_gap_codes(source, coded, profile, train_ranges_);
    together(comm_, [&] { check_loggable(source, profile); });
  }
  const io::Tick tick = [&] {
    if (on_progress) on_progress(0);
  };
  const Stages& stages = stages_.value();
  const Stages::Input input = stages.read_input({comm_, source, {0, source.rows()}, tick});
  UncertainFill uncertain{imputer_.value(), stages, input};
  std::optional<draw::Ensemble> ensemble;
  if (!wanted.draws.empty()) {
    const Learned& learned = *imputer_.value().learned();
    uncertain.ensemble = &ensemble.emplace(
        comm_, *learned.model, draw::Ensemble::sample_of({own_rows_.view()}, comm_).view(),
        learned.places, wanted.draws.size(), wanted.seed, learned.kernels, tick);
    uncertain.take_draw = [&](std::size_t draw, RowNumber first, const GapMask& some,
                              TableSpan drawn) {
      rows.value().put_fills(first, some, drawn, wanted.draws[draw]);
    };
  }
  if (wanted.low.data != nullptr) {
    uncertain.take_intervals = [&](RowNumber first, const GapMask& some,
                                   const Intervals& intervals) {
      rows.value().put(first, some, intervals.low, wanted.low);
      rows.value().put(first, some, intervals.high, wanted.high);
    };
  }
  Tally tally = stages.fill(imputer_.value(), input, coded, gaps.value(), on_progress,
                            wanted.is_wanted() ? Stages::FillBlock(uncertain) : nullptr);
  tally.left_missing += left.total();
  Outcome outcome{comm_.sum(tally), rows.value().warnings()};
  together(comm_, [&] {
    rows.value().put_fills(0, gaps.value(), coded, cells, filled);
    columns = std::move(rows).value().columns();
  });
  return outcome;
}

void SheetImputer::write(const WriteBytes& write_bytes) const {
  write_model(comm_, description_,
              description_.parts.learned ? ShardView{own_rows_.view()} : index_->shard(),
              write_bytes);
}

void SheetImputer::save(const io::Path& file) const {
  io::Publication publication({});
  const io::Path target = io::follow_links(file);
  io::Path draft;
  using std::filesystem::perms;
  std::error_code ignored;  // Some file systems have no permissions.
  std::optional<io::File> out;
  on_root(comm_, [&] {
    if (io::is_stream(file) || std::filesystem::is_directory(file))
      throw InputError(fmt::format("cannot write {}: it is not a regular file", file.string()));
    draft = publication.draft_for(target);
    out.emplace(draft, io::File::Mode::create_new);
    std::filesystem::permissions(draft, perms::group_all | perms::others_all,
                                 std::filesystem::perm_options::remove, ignored);
  });
  write([&](std::uint64_t offset, std::span<const std::byte> bytes) {
    out.value().write(offset, bytes);
  });
  on_root(comm_, [&] {
    out.value().sync();
    publication.add(draft, target);
    publication.commit();
  });
}

std::unique_ptr<DonorIndex> make_local_index(Table& rows) {
  // NOLINTNEXTLINE(modernize-make-unique): that would have to move it.
  return std::unique_ptr<DonorIndex>(new LocalIndex(LocalIndex::for_library(rows.view())));
}

}  // namespace kinfill::model
