#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "method/option_table.hpp"
#include "model/model_file.hpp"
#include "schema/choices.hpp"
#include "schema/gap_rules.hpp"
#include "series/outage.hpp"
#include "tune/evaluate.hpp"

namespace kinfill::job {

/// What the user asked `impute`, `fit` or `tune` for.
struct Job {
  schema::Choices tables;
  std::shared_ptr<const model::ModelFile> model;  ///< In place of a training table.
  io::Path output;                                ///< Empty for `tune`.
  std::optional<io::Path> indicator;
  std::optional<io::Path> donors;
  std::optional<io::Path> intervals;
  /// If it is not zero, there are this many outputs, whose numbers take the place of `{}` in the
  /// name.
  std::size_t draws = 0;
  /// The caller makes the text of these two. They are checked along with the output.
  std::optional<io::Path> summary;
  std::optional<io::Path> report;
  Options options;
  TunedOptions free;
  bool tunes = false;       ///< The user asked for a choice of settings, even if none is left free.
  std::uint64_t seed = 1;   ///< Picks the cells that trials hide, and any random fills.
  std::string isa;          ///< Empty for each CPU's best.
  std::size_t threads = 0;  ///< For each rank; zero for its fair share.
  double checkpoint_seconds = 60;
  bool force = false;
  std::string command;  ///< As typed, for a message that adds options to it.

  /// Whether cells are hidden, and settings tried on them.
  [[nodiscard]] bool evaluates() const { return tunes || report; }
  [[nodiscard]] bool wants_uncertainty() const { return draws > 0 || intervals; }
  [[nodiscard]] std::size_t output_count() const { return std::max<std::size_t>(draws, 1); }
  /// `place` counts from 0.
  [[nodiscard]] io::Path output_at(std::size_t place) const {
    std::string name = output.filename();
    for (std::size_t at = 0; draws > 0 && (at = name.find("{}")) != std::string::npos;)
      name.replace(at, 2, std::to_string(place + 1));
    return io::Path(output).replace_filename(name);
  }
};

/// The shape of a job, known before any cell is read.
struct Shape {
  RowNumber rows = 0;
  RowNumber train_rows = 0;
  std::size_t columns = 0;
  std::size_t ranks = 0;
  std::size_t threads = 0;  ///< On the first rank.
  std::string_view isa;     ///< On the first rank.
  std::string table;
  bool grouped = false;  ///< One of the columns holds the groups.

  [[nodiscard]] std::size_t compared_columns() const { return columns - (grouped ? 1 : 0); }
};

/// What a finished job did, over all ranks.
struct RunStats {
  Shape shape;
  Options options;  ///< As given, or as chosen.
  std::optional<tune::Evaluation> evaluation;
  std::optional<learn::ExpectedError> expected_error;  ///< Of the learned method.
  std::optional<series::Outage> outage;
  std::uint64_t filled_below_limit = 0;  ///< The tally has them among those from the mean.
  std::uint64_t empty_lines = 0;
  std::uint64_t cells_out_of_range = 0;  ///< Gaps only because of the input's valid range.
  Tally tally;                           ///< Of every gap in the file.
  schema::LeftByReason left{};
  RowNumber resumed_rows = 0;
  std::uint64_t pairs_examined = 0;
  std::uint64_t pairs_refined = 0;
  std::uint64_t busiest_rank_pairs = 0;
  std::size_t shards = 1;
  std::uint64_t shard_visits = 0;
  std::uint64_t bytes_sent = 0;  ///< Training rows, queries and donors, between ranks.
  std::uint64_t peak_memory_bytes = 0;
  std::vector<std::pair<std::string_view, double>> seconds;  ///< By phase, on the first rank.
};

/// Told how a job is going. Every rank has one, and all but the first should keep quiet.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void started(const Shape& shape) = 0;
  virtual void note(const std::string& text) = 0;
  virtual void warn(const std::string& text) = 0;
  virtual void evaluated(const Job& job, const tune::Evaluation& evaluation) = 0;
  virtual void resumed(RowNumber rows) = 0;
  /// Called often while rows are being filled or written.
  virtual void progress(RowNumber done, RowNumber total) = 0;
};

}  // namespace kinfill::job
