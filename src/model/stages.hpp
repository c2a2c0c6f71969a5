#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "impute/fitted_imputer.hpp"
#include "model/fitted_stages.hpp"
#include "model/share.hpp"
#include "series/fit.hpp"
#include "stats/profile.hpp"
#include "tune/evaluate.hpp"

namespace kinfill::model {

/// What comes before and after the method, for logarithms, low values and series.
///
/// Before it, logarithms are taken, gaps below a limit are filled, and the training rows are sorted
/// by time. The method sees only such *prepared* rows. After it, each fill is blended with what its
/// series says, brought back to its own units, and rounded. With none of the three, all of this
/// does nothing.
///
/// What is not a plain accessor is collective on `comm`, but for the first `fill` and
/// the three that follow it.
class Stages {
 public:
  /// What they need to know of a table that is to be filled, beyond its cells.
  struct Input {
    Share share;
    series::Estimates estimates{};
    std::uint64_t checksum = 0;  ///< Of its times and limits, over all ranks.
  };

  using FillBlock = std::function<Tally(Filler&, RowNumber first, TableSpan, const GapMask&)>;

  /// Throws InputError if the table calls for stages that the method cannot have.
  static void check(const schema::Source& input, Strategy method);
  [[nodiscard]] static bool are_needed(const schema::Source& input);
  /// What fitting them holds on each rank while the method is being fitted.
  [[nodiscard]] static std::uint64_t bytes_for(const schema::Source& input);

  /// Those that were `saved` are not fitted again. For them, `train_places` are as in FitRequest.
  Stages(const Collectives& comm, const schema::Features& features, const Options& options,
         std::shared_ptr<const FittedStages> saved,
         std::span<const std::uint32_t> train_places = {});

  /// Fits them, if any are needed, and prepares the share's `rows`. `profile` is the whole table's.
  /// If the table `is_input` too, the result is what `read_input` would give.
  Input fit(const Share& train, Table& rows, const Profile& profile, std::uint64_t seed,
            bool is_input);
  /// What `fit` has noticed, until the method is fitted.
  [[nodiscard]] std::optional<io::Hint> hint() const;
  /// Prepares the same rows once more.
  void prepare(const Share& train, Table& rows) const;
  /// For a series, this reads all of the share's rows.
  [[nodiscard]] Input read_input(const Share& share) const;

  /// Fits the method to an index of prepared rows, which ends the fitting of the stages.
  void fit_method(std::optional<FittedImputer>& imputer, DonorIndex& index, Options options,
                  FitRequest request);
  /// Null if there are none.
  [[nodiscard]] const std::shared_ptr<const FittedStages>& fitted() const { return fitted_; }
  /// An example from fitting a series, in the table's own units and order of columns.
  [[nodiscard]] const std::optional<series::Outage>& outage() const { return outage_; }
  /// On a table with this many gaps to fill in each column. Those below a limit do not count.
  [[nodiscard]] learn::ExpectedError expected_error(const Learned& learned,
                                                    std::vector<std::uint64_t> gaps) const;

  /// As Filler::fill, for the rows of the input's source from `first` on, which it numbers.
  Tally fill(Filler& filler, const Input& input, RowNumber first, TableSpan block,
             const GapMask& gaps, FillRequest request = {}) const;
  /// A copy of the input's rows with these `numbers`, which ascend, as the method sees them.
  [[nodiscard]] Table prepared(const Input& input, std::span<const RowNumber> numbers,
                               TableView rows, const censoring::Pick& pick = {}) const;
  [[nodiscard]] double in_own_units(double value, std::uint32_t feature) const;
  /// That, and rounded if the column calls for it. There must be stages.
  [[nodiscard]] double finished(double fill, std::uint32_t feature, bool is_draw = false) const;

  /// For all the rows of the input's share. If `fill_block` is given, it takes the place of that
  /// `fill`.
  Tally fill(const FittedImputer& imputer, const Input& input, TableSpan rows, const GapMask& gaps,
             const OnProgress& on_progress, const FillBlock& fill_block = {}) const;
  /// Makes a task's overview show the input as it is, and filled through the stages.
  void adapt(tune::Task& task, const Input& input) const;
  /// Adds what the stages know to what that task found. `learned` is null under other methods.
  void annotate(tune::Evaluation& evaluation, const Learned* learned) const;

 private:
  /// `numbers` are the rows' in the input's source, and ascend.
  Tally fill_rows(Filler& filler, const Input& input, std::span<const RowNumber> numbers,
                  TableSpan block, const GapMask& gaps, FillRequest request = {}) const;
  /// For rows of the input that every rank has, with their numbers in the whole table.
  [[nodiscard]] Table fill_sample(const FittedImputer& imputer, const Input& input, TableView rows,
                                  std::span<const RowNumber> numbers) const;
  void set_up(std::span<const std::uint32_t> train_places);
  /// For rows from `first` on, whose logarithms have been taken. Returns a checksum of their
  /// limits.
  std::uint64_t fill_censored(const Share& share, RowNumber first, TableSpan rows) const;
  [[nodiscard]] schema::Times read_times(const Share& share,
                                         std::optional<schema::TimeStyle> style) const;
  [[nodiscard]] series::TimedRows in_order_of_time(Table rows, schema::Times times) const;
  void add_estimates(const series::TimedRows& rows, Input& input) const;
  /// For a row whose `open` gaps the method has filled. `forecast` may be null.
  void blend_with_series(series::Estimates::Row estimates, std::span<const bits::Word> open,
                         const learn::Model& learned, std::span<double> row,
                         learn::RowForecast* forecast) const;

  const Collectives& comm_;
  const schema::Features& features_;
  Options options_;
  std::vector<std::uint32_t> logged_;
  Roles roles_;                         ///< The method's, which leaves rounding to the stages.
  std::vector<std::uint32_t> places_;   ///< For each of the models' columns, its feature.
  std::vector<std::uint32_t> columns_;  ///< And the reverse.
  std::shared_ptr<const FittedStages> fitted_;
  std::unique_ptr<series::Fit> unfinished_;
  std::optional<series::Outage> outage_;
};

}  // namespace kinfill::model
