#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "impute/fitted_imputer.hpp"
#include "model/model_file.hpp"
#include "model/stages.hpp"
#include "schema/gap_codes.hpp"
#include "schema/gap_rules.hpp"
#include "schema/tables.hpp"
#include "tune/evaluate.hpp"

namespace kinfill::model {

/// A model in memory: a FittedImputer that owns its training rows, columns and levels, and so takes
/// tables with names and text. Python's Imputer and the C++ libraries' Model are this.
///
/// It chooses, matches and codes columns through `schema`, as the program does. Everything but
/// `description` is collective on its `comm`, which must outlive it, and each rank gives its own
/// rows.
class SheetImputer {
 public:
  /// Makes the index of a rank's training rows. It may take them, or else they stay where they are.
  using MakeIndex = std::function<std::unique_ptr<DonorIndex>(Table& own_rows)>;

  struct Request {
    schema::Choices tables;
    Options options;
    TunedOptions free;
    std::uint64_t seed = 1;
    /// If set, the settings are tried on hidden cells even when none is free, with an overview.
    bool wants_report = false;
    std::function<void(const tune::Evaluation&, const schema::Source&,
                       std::vector<io::Hint> structural_gaps, const std::optional<series::Outage>&)>
        on_evaluation{};
    std::function<void(const io::Hint&)> on_hint{};
    io::Tick tick = [] {};
  };

  /// What may be wanted besides the fills. Each table has the shape of the one to be filled, and
  /// only the cells that are filled there are set.
  struct Uncertainty {
    std::vector<TableSpan> draws{};
    std::uint64_t seed = 1;
    TableSpan low{};  ///< As in Intervals. Both are empty if there are to be none.
    TableSpan high{};

    [[nodiscard]] bool is_wanted() const { return !draws.empty() || low.data != nullptr; }
  };

  struct Outcome {
    Tally tally;  ///< Over all ranks.
    std::vector<std::string> warnings;
  };

  SheetImputer(const Collectives& comm, TableView cells, std::vector<CodedColumn> columns,
               const Request& request, const MakeIndex& make_index);
  SheetImputer(const Collectives& comm, const ModelFile& file, const MakeIndex& make_index);

  [[nodiscard]] const Description& description() const { return description_; }
  /// On gaps like the training table's. Only an imputer that has just learned has it.
  [[nodiscard]] const std::optional<learn::ExpectedError>& expected_error() const {
    return expected_error_;
  }

  /// Fills the gaps of `cells` in place, and sets their flags in `filled` unless that is empty. A
  /// level that a column's dictionary lacks is added to it. Bad input is refused before any change.
  ///
  /// `choices` may add markers or be `as_is` and, for a transposed model, choose the samples.
  Outcome transform(TableSpan cells, std::vector<CodedColumn>& columns,
                    const schema::Choices& choices, Rows<bool> filled,
                    const OnProgress& on_progress, const Uncertainty& wanted) const;

  void write(const WriteBytes& write_bytes) const;
  /// The file appears whole or not at all, and only its owner can read it, since nothing here
  /// says who else may see the rows.
  void save(const io::Path& file) const;

 private:
  void make_own_index(const MakeIndex& make_index);
  /// Notes what the training rows can vouch for, before the index takes them. They have the
  /// logarithms of the columns that are `logged`.
  Profile take_evidence(std::span<const std::uint32_t> logged);
  /// Throws InputError if any of these rows' numbers very likely marks a gap, and returns a hint
  /// for each that only may.
  std::vector<io::Hint> check_gap_codes(const schema::Source& source, TableView own_rows,
                                        const Profile& profile,
                                        std::vector<schema::ValueRange> real) const;

  const Collectives& comm_;
  Description description_;
  std::optional<Stages> stages_;
  Table own_rows_;  ///< Prepared by the stages.
  std::optional<schema::Evidence> evidence_;
  std::vector<schema::ValueRange> train_ranges_;
  std::unique_ptr<DonorIndex> index_;
  std::optional<FittedImputer> imputer_;
  std::optional<learn::ExpectedError> expected_error_;
};

/// The MakeIndex of a process that is alone.
[[nodiscard]] std::unique_ptr<DonorIndex> make_local_index(Table& rows);

}  // namespace kinfill::model
