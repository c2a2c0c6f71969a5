#include "report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/select.hpp"
#include "core/wording.hpp"
#include "report/advice.hpp"
#include "report/figures.hpp"
#include "report/markup.hpp"
#include "report/style.hpp"

namespace kinfill::report {
namespace {

using Columns = std::vector<std::uint32_t>;
using tune::Score;

constexpr std::size_t kMostPanels = 96;
constexpr std::size_t kMostCorrelated = 16;
constexpr std::size_t kMostListed = 40;
/// With fewer held-out cells, chance decides which method does better in a column.
constexpr std::uint64_t kFewestToJudge = 15;

std::string_view short_name(const Options& options) {
  if (options.strategy == Strategy::learned) return "the learned method";
  if (options.strategy != Strategy::neighbors) return name_of(options.strategy);
  return options.regression == 0  ? "kNN"
         : options.regression < 1 ? "kNN with regression"
                                  : "regression";
}

class Page {
 public:
  Page(const tune::Evaluation& evaluation, const schema::Source& input)
      : evaluation_(evaluation),
        overview_(evaluation.overview.value()),
        input_(input),
        roles_(input.features().roles),
        method_(short_name(evaluation.chosen.options)) {}

  std::string make(const Provenance& provenance) && {
    const io::Sheet& sheet = input_.sheet();
    const std::string title =
        "Imputation of " +
        escape(sheet.files().empty() ? sheet.label() : sheet.files().front().filename().string());
    add(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="kinfill">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head><body><h1>{0}</h1>)",
        title, kStyle);
    add_overview(provenance.tally);
    add("<h2>Where the gaps are</h2>{}", draw_gaps(overview_.map, input_));
    add_structural_gaps(provenance.structural_gaps);
    if (evaluation_.is_withheld) {
      add("<h2>How good the fills are</h2><p>No error can be given, as no cell that was seen can "
          "stand for a low one that was not. {}</p>",
          input_.features().censored.empty()
              ? "<strong>Caution:</strong> the gaps go with low values, so their fills are likely "
                "too high, unless the run is told that they are below a limit."
              : "Below, such fills should lie at the low end of their columns.");
    } else {
      add_errors();
      if (provenance.outage) add_outage(*provenance.outage);
      evaluation_.learned.empty() ? add_curve() : add_findings();
      add_weak_columns();
    }
    add_distributions();
    add_correlations();
    add("<h2>How this was made</h2><pre>{}</pre><p class=\"note\">kinfill {}</p></body></html>",
        escape(provenance.command), escape(provenance.version));
    return std::move(html_);
  }

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    html_ += fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  /// Up to `most` of the columns that pass `test`: those with the most gaps, the most first.
  template <class Test>
  [[nodiscard]] Columns gappiest(std::size_t most, const Test& test) const {
    Columns columns = numbers_below(roles_.size());
    std::erase_if(columns, std::not_fn(test));
    std::stable_sort(columns.begin(), columns.end(),
                     [&](auto a, auto b) { return evaluation_.gaps[a] > evaluation_.gaps[b]; });
    columns.resize(std::min(most, columns.size()));
    return columns;
  }

  [[nodiscard]] std::string figure_of(const Score& score, std::uint32_t column) const {
    const bool category = roles_[column] == Role::category;
    return format_figure(score.by_column[column], category) + (category ? " right" : "");
  }

  [[nodiscard]] std::string sample_note() const {
    const std::size_t rows = overview_.any_rows.before.cells.view().rows;
    return rows == input_.rows() ? ""
                                 : fmt::format(" From a random sample of {} rows.", counted(rows));
  }

  void add_overview(const std::optional<Tally>& tally) {
    const std::uint64_t gaps = std::reduce(evaluation_.gaps.begin(), evaluation_.gaps.end());
    const std::size_t columns = roles_.size() - (group_column(roles_) ? 1 : 0);
    add("<p>{} rows and {} columns in use, with {} gaps ({} of the cells).", counted(input_.rows()),
        counted(columns), counted(gaps),
        format_figure(static_cast<double>(gaps) / static_cast<double>(input_.rows() * columns),
                      true));
    if (tally)
      add("Of those filled, {} had donors and {} had none; {} are left in the whole table.",
          counted(tally->from_donors), counted(tally->from_mean), counted(tally->left_missing));
    const Options& options = evaluation_.chosen.options;
    add("<br>Settings: <code>{}</code>", escape(spell_out(options)));
    if (options.regression > 0) {
      add("<br>In columns of numbers that vary, {:g}% of a fill comes from a linear regression on "
          "other cells of its row.",
          100 * options.regression);
    }
    add("</p>");
  }

  void add_structural_gaps(std::span<const io::Hint> hints) {
    if (hints.empty()) return;
    add("<h2>Gaps that may not apply</h2><ul>");
    for (const io::Hint& hint : hints)
      add("<li>{} add <code>{}</code></li>", escape(hint.finding), escape(hint.option));
    add("</ul>");
  }

  void add_errors() {
    const bool categories = !is_gap(evaluation_.chosen.share_right);
    const bool is_tuned = evaluation_.learned.empty();
    add("<h2>How good the fills are</h2><p class=\"note\">{} observed cells were hidden and "
        "filled. These figures come from the {} of them that had no part "
        "in choosing the settings. The error is the root mean square, in units of each column's "
        "standard deviation, with columns weighted by their real gaps{}. "
        "It holds for those gaps only so far as they resemble observed cells, and is too low if "
        "rows have near copies, such as repeat visits.</p>",
        counted(evaluation_.hidden_cells), counted(evaluation_.held_out_cells()),
        is_tuned ? "; S.E. is its standard error" : "");
    for (const std::string& caution : cautions_about(evaluation_))
      add("<p><strong>Caution:</strong> {}.</p>", escape(caution));
    add("<table><tr><th>Method</th><th>Error</th>{}{}</tr>", is_tuned ? "<th>S.E.</th>" : "",
        categories ? "<th>Categories right</th>" : "");
    const auto row = [&](std::string_view title, const Score& score) {
      add("<tr{}><td>{} <code>{}</code></td><td>{}</td>{}{}</tr>",
          &score == &evaluation_.chosen ? " class=\"chosen\"" : "", title,
          escape(spell_out(score.options)), format_figure(score.error, false),
          is_tuned ? "<td>" + format_figure(score.standard_error, false) + "</td>" : "",
          categories ? "<td>" + format_figure(score.share_right, true) + "</td>" : "");
    };
    row("These settings", evaluation_.chosen);
    if (evaluation_.donors_alone) row("kNN alone", *evaluation_.donors_alone);
    if (is_tuned) row("kNN's defaults", evaluation_.defaults);
    for (const Score& baseline : evaluation_.baselines) row("Baseline", baseline);
    for (const Score& classic : evaluation_.classics)
      row(is_tuned ? "Baseline" : "Baseline, on other hidden cells", classic);
    if (!is_gap(evaluation_.error_of_interpolation)) {
      add("<tr><td>Baseline: interpolation in time</td><td>{}</td>{}</tr>",
          format_figure(evaluation_.error_of_interpolation, false), categories ? "<td>-</td>" : "");
    }
    add("</table>");
    if (!input_.features().logged.empty())
      add("<p class=\"note\">In the columns that were logged, errors here and below are of "
          "the natural logarithms.</p>");
  }

  void add_outage(const series::Outage& outage) {
    add("<h2>A filled outage</h2><p class=\"note\">A run of {} was hidden, and filled from what "
        "lies before and after it, and from the other columns.</p>{}",
        escape(input_.name_of(outage.column), 80), draw_outage(outage));
  }

  void add_findings() {
    const auto is_judged = [&](std::uint32_t j) { return evaluation_.held_out[j] > 0; };
    const Columns columns = gappiest(learn::Encoding::kMostNarrow, is_judged);
    add("<h2>Column by column</h2><p class=\"note\">Errors are in each column's own units. The "
        "last "
        "column names those that count most in choosing its donors, with their weights.{}</p>{}",
        columns.size() < gappiest(roles_.size(), is_judged).size()
            ? fmt::format(" These are the {} with the most gaps.", columns.size())
            : "",
        tabulate_findings(evaluation_, input_, columns));
  }

  void add_curve() {
    const Options& at = evaluation_.curve.front().options;
    add("<h2>Error against k</h2><p class=\"note\">With the scale {} and a least shared "
        "fraction of "
        "{}. Dashed lines are the baselines{}.{}</p>{}",
        option_named("scale").text(at), at.min_shared,
        evaluation_.chosen.options.strategy == Strategy::neighbors
            ? ", and the ring marks these settings"
            : "",
        evaluation_.donors_alone ? fmt::format(" The line with the regression has {} weights.",
                                               name_of(evaluation_.chosen.options.weights))
                                 : "",
        draw_curve(evaluation_));
  }

  void add_weak_columns() {
    const Columns weak = no_better_than_mean(evaluation_, roles_);
    const auto judged = std::ranges::count_if(
        evaluation_.held_out, [](std::uint64_t cells) { return cells >= kFewestToJudge; });
    add("<h2>Where {} does no better than the mean</h2>", method_);
    if (judged == 0) return add("<p>No column had enough cells hidden to tell.</p>");
    add("<p>Columns with enough cells hidden to tell: {}. No better in: {}.{}</p>",
        counted(static_cast<std::uint64_t>(judged)), weak.empty() ? "none" : counted(weak.size()),
        weak.size() > kMostListed
            ? fmt::format(" These are the {} with the most gaps.", kMostListed)
            : "");
    if (weak.empty()) return;
    add("<table><tr><th>Column</th><th>Gaps</th><th>Cells scored</th><th>{}</th><th>Mean</th></tr>",
        method_);
    for (const std::uint32_t j : gappiest(kMostListed, [&](std::uint32_t each) {
           return std::ranges::binary_search(weak, each);
         })) {
      add("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>",
          escape(input_.name_of(j), 80), counted(evaluation_.gaps[j]),
          counted(evaluation_.held_out[j]), figure_of(evaluation_.chosen, j),
          figure_of(evaluation_.baselines.front(), j));
    }
    add("</table>");
  }

  void add_distributions() {
    // A column with hardly any values has no shape to show.
    const std::uint64_t least = std::clamp<std::uint64_t>(input_.rows() / 2, 1, 10);
    const auto has_both = [&](std::uint32_t j) {
      return evaluation_.gaps[j] > 0 && evaluation_.gaps[j] + least <= input_.rows();
    };
    const Columns all = gappiest(roles_.size(), has_both);
    if (all.empty()) return;
    const std::size_t most = all.size() <= kMostPanels ? kMostPanels : kMostPanels / 4;
    add("<h2>Observed and filled values</h2><p class=\"note\">Observed values are shaded and fills "
        "are outlined, each as shares of their own total; a few fills are ticks. "
        "Fills that are averages spread less than the values they stand for.{}{}</p><div "
        "class=\"panels\">",
        all.size() > most ? fmt::format(" These are the {} columns with the most gaps, of {} that "
                                        "have some, and enough values to show.",
                                        most, counted(all.size()))
                          : "",
        sample_note());
    for (const std::uint32_t j : gappiest(most, has_both)) {
      const bool category = roles_[j] == Role::category;
      const std::string quality =
          evaluation_.held_out[j] < kFewestToJudge || evaluation_.is_withheld
              ? ""
              : fmt::format("; {}{}", category ? "" : "error ", figure_of(evaluation_.chosen, j));
      add("<figure><figcaption title=\"{}\">{}<small>{} gaps{}</small></figcaption>{}</figure>",
          escape(input_.name_of(j), 200), escape(input_.name_of(j), 26),
          counted(evaluation_.gaps[j]), quality, draw_distribution(overview_, input_, j));
    }
    add("</div>");
  }

  void add_correlations() {
    const auto with_gaps_under = [&](double share) {
      return gappiest(kMostCorrelated, [&](std::uint32_t j) {
        return is_number(roles_[j]) && static_cast<double>(evaluation_.gaps[j]) <
                                           share * static_cast<double>(input_.rows());
      });
    };
    // Two columns that are mostly gaps have few rows in common, so they come in only if there is
    // room.
    Columns columns = with_gaps_under(with_gaps_under(0.5).size() < kMostCorrelated ? 1 : 0.5);
    if (columns.size() < 2) return;
    std::ranges::sort(columns);
    add("<h2>Correlations</h2><p class=\"note\">Blue is positive and orange negative. Before "
        "imputation, each pair is taken over the rows that have both.{}{}</p><div class=\"panels "
        "three\">",
        columns.size() < static_cast<std::size_t>(std::ranges::count_if(roles_, is_number))
            ? fmt::format(" These are {} of the columns, chosen by their gaps.", columns.size())
            : "",
        sample_note());
    const Table raw = correlations(overview_.any_rows.before.cells.view(), columns);
    const auto panel = [&](const std::string& title, const Table& table) {
      const Table matrix = correlations(table.view(), columns);
      double change = 0;
      double pairs = 0;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
          const double moved = std::abs(matrix.view()[i][j] - raw.view()[i][j]);
          change += is_gap(moved) ? 0 : moved;
          pairs += is_gap(moved) ? 0 : 1;
        }
      }
      add("<figure><figcaption>{}<small>{}</small></figcaption>{}</figure>", title,
          &table == &overview_.any_rows.before.cells
              ? "Pearson's r"
              : "Mean change " + format_figure(change / pairs, false),
          draw_correlations(matrix.view(), input_, columns));
    };
    panel("Before imputation", overview_.any_rows.before.cells);
    panel(fmt::format("After {}", method_), overview_.any_rows.after);
    panel("After mean filling", overview_.mean_filled);
    add("</div>");
  }

  const tune::Evaluation& evaluation_;
  const tune::TableOverview& overview_;
  const schema::Source& input_;
  const Roles& roles_;
  std::string_view method_;
  std::string html_;
};

}  // namespace

std::string format_figure(double figure, bool is_share) {
  if (is_gap(figure)) return "-";
  return is_share ? fmt::format("{:.1f}%", 100 * figure) : fmt::format("{:.3f}", figure);
}

std::vector<std::uint32_t> no_better_than_mean(const tune::Evaluation& evaluation,
                                               const Roles& roles) {
  Columns weak;
  for (std::uint32_t j = 0; j < roles.size(); ++j) {
    if (evaluation.held_out[j] < kFewestToJudge) continue;
    const double ours = evaluation.chosen.by_column[j];
    const double mean = evaluation.baselines.front().by_column[j];
    if (roles[j] == Role::category ? ours <= mean : ours >= mean) weak.push_back(j);
  }
  return weak;
}

std::string make_page(const tune::Evaluation& evaluation, const schema::Source& input,
                      const Provenance& provenance) {
  return Page(evaluation, input).make(provenance);
}

}  // namespace kinfill::report
