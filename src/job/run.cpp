#include "job/run.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/collectives.hpp"
#include "core/failure.hpp"
#include "core/parallel.hpp"
#include "core/select.hpp"
#include "host/process.hpp"
#include "host/signals.hpp"
#include "impute/fitted_imputer.hpp"
#include "job/checkpoint.hpp"
#include "job/checkpoint_key.hpp"
#include "job/fill_logs.hpp"
#include "job/pacer.hpp"

namespace kinfill::job {
namespace {

class Run {
 public:
  Run(const mpi::Communicator& comm, const Setup& setup, const Job& job, Observer& observer)
      : comm_(comm),
        job_(job),
        observer_(observer),
        setup_(setup),
        input_(setup_.tables.input()),
        outputs_(comm, job, setup_.tables) {
    stats_.shape = setup_.shape;
    stats_.options = job.options;
    stats_.seconds.emplace_back("open", setup.seconds);
    stats_.empty_lines = input_.sheet().empty_lines();
  }

  RunStats go(const AddFiles& add_files) {
    LoadedTables loaded(comm_, setup_, job_, observer_, setup_.shape.rows);
    std::vector<std::uint64_t> gaps = loaded.gaps_to_fill();
    outputs_.plan(gaps, observer_);
    stats_.cells_out_of_range = loaded.cells_out_of_range;
    stats_.left = loaded.left.by_reason;
    stats_.left[schema::kUnusedColumn] = count_unused_gaps();
    all_gaps_ = loaded.profile.gaps() + stats_.left[schema::kUnusedColumn];
    const std::uint64_t to_fill = loaded.profile.gaps() - loaded.left.total();
    const bool learns = job_.options.strategy == Strategy::learned;
    for (const std::uint32_t j : input_.features().censored) stats_.filled_below_limit += gaps[j];
    if (!learns) gaps = std::vector<std::uint64_t>();
    loaded.left.by_feature = std::vector<std::uint64_t>();
    end_phase("read");
    if (job_.evaluates()) {
      stats_.options =
          stats_.evaluation.emplace(loaded.evaluate(setup_, job_, observer_)).chosen.options;
      if (!learns) end_phase("tune");
    }
    loaded.profile = Profile();

    std::optional<FittedImputer>& imputer = loaded.imputer;
    if (to_fill > 0 || outputs_.staging().has_whole_rows()) {
      // There is no need to learn for rows that are only to be copied, or for gaps below a limit.
      const bool needs_method =
          to_fill > stats_.filled_below_limit || (to_fill > 0 && job_.wants_uncertainty());
      const Options options =
          learns && !needs_method ? Options{.strategy = Strategy::mean} : stats_.options;
      if (loaded.fit(setup_, job_, options, observer_).learned() != nullptr)
        stats_.expected_error = loaded.expected_error(gaps, observer_);
      stats_.outage = loaded.stages.outage();
    }
    Checkpoint checkpoint(outputs_,
                          checkpoint_key(setup_, job_, stats_.options, loaded, outputs_.staging()),
                          job_.checkpoint_seconds);
    const Resumed resumed = checkpoint.resume(comm_, setup_.shape.rows);
    if (resumed.discarded) {
      observer_.warn(
          "some checkpointed rows are damaged, or from other cells or options; they will be done "
          "again");
    }
    if (resumed.rows > 0) {
      observer_.resumed(resumed.rows);
      loaded.staged_input.value().estimates.move_to_fillers(
          comm_, resumed.own_share.empty() ? setup_.shape.rows : resumed.own_share.front().begin);
    }
    end_phase(learns && !job_.model ? "learn" : "index");

    const auto tick = [&] {
      try {
        host::obey_stop_request();
      } catch (const Stopped&) {
        checkpoint.save();  // At once: a launcher may give only a second.
        throw;
      }
      checkpoint.save_if_due();
    };
    try {
      if (imputer) fill(*imputer, loaded, resumed, checkpoint, tick);
      loaded.ensemble.reset();
      imputer.reset();
      loaded.index.reset();
      loaded.staged_input.reset();
      end_phase("search", checkpoint.seconds_spent());
      finish(resumed, checkpoint, tick, add_files);
    } catch (const AgreedFailure& failure) {
      if (failure.cause() != Cause::stopped) throw;
      together(comm_, [&] { checkpoint.save(); });
      throw AgreedFailure(failure.cause(),
                          fmt::format("{}; run the same command to go on", failure.what()));
    }
    return std::move(stats_);
  }

 private:
  [[nodiscard]] std::uint64_t count_unused_gaps() const {
    const io::Sheet& sheet = input_.sheet();
    std::vector<std::uint32_t> unused;
    for (std::uint32_t j = 0; j < sheet.columns().size(); ++j) {
      if (sheet.columns()[j].kind != io::Kind::other &&
          !std::ranges::binary_search(input_.sheet_columns(), j))
        unused.push_back(j);
    }
    // A row that lacks its group is put in a group of its own, so the feature has no gap.
    if (const auto group = group_column(input_.features().roles); group && !input_.is_transposed())
      unused.push_back(input_.sheet_columns()[*group]);
    const std::vector<std::uint64_t> gaps =
        sheet.count_gaps(comm_, unused, host::obey_stop_request);
    return std::reduce(gaps.begin(), gaps.end());
  }

  /// Time spent saving checkpoints is reported on its own.
  void end_phase(std::string_view name, double saving = 0) {
    stats_.seconds.emplace_back(name, phase_.lap() - saving);
  }

  /// Fills this rank's share of the rows that are left, and stages them.
  void fill(const FittedImputer& imputer, const LoadedTables& loaded, const Resumed& resumed,
            Checkpoint& checkpoint, const io::Tick& tick) {
    const Shape& shape = setup_.shape;
    const auto on_progress = [&](RowNumber done) {
      observer_.progress(std::min(resumed.rows + done, shape.rows), shape.rows);
      tick();
    };
    const auto work = [&](Filler& filler) {
      if (shape.columns == 0) return;
      const std::uint64_t block_rows = loaded.budget.block_rows;
      Table buffer(std::min(block_rows, shape.rows), shape.columns);
      Pacer pacer(shape, job_.checkpoint_seconds);
      for (Range rest : resumed.own_share) {
        while (!rest.empty()) {
          const Range rows = input_.take_rows(rest, block_rows);
          const TableSpan block = buffer.span().slice(0, rows.size());
          read_block(loaded.index.value().shard().cells, rows, block);
          const GapMask gaps =
              setup_.gap_rules.value().gaps_to_fill(rows.begin, block, loaded.evidence.value());
          pacer.in_pieces(gaps, [&](Range part) {
            fill_piece(loaded, filler, checkpoint, {rows.begin + part.begin, rows.begin + part.end},
                       block.slice(part.begin, part.size()), {gaps, part});
          });
        }
      }
    };
    Expected expected;
    const bool fills_most_gaps =
        2 * loaded.left.total() < all_gaps_ - stats_.left[schema::kUnusedColumn];
    if (!setup_.tables.has_separate_train() && resumed.rows == 0 && fills_most_gaps)
      expected.own_rows = {shape.rows, Pacer::kShareAtRisk * job_.checkpoint_seconds};
    const SearchStats search = imputer.fill_blocks(on_progress, work, expected);
    stats_.pairs_examined = comm_.sum(search.work.examined);
    stats_.pairs_refined = comm_.sum(search.work.refined);
    stats_.busiest_rank_pairs = comm_.max(search.work.examined);
    stats_.shards = search.shards;
    stats_.shard_visits = comm_.sum(search.visits);
    stats_.bytes_sent = comm_.sum(search.bytes_sent);
  }

  void read_block(TableView shard, Range rows, TableSpan block) const {
    if (comm_.size() > 1 || setup_.tables.has_separate_train() ||
        job_.options.strategy == Strategy::learned || model::Stages::are_needed(input_))
      return input_.read(rows.begin, block);
    // The one shard is the input, already read and decoded.
    parallel_for(block.rows, block.columns, [&](std::size_t row) {
      std::ranges::copy(shard[rows.begin + row], block[row].begin());
    });
  }

  /// Fills some rows, stages them, and notes them for the checkpoint.
  void fill_piece(const LoadedTables& loaded, Filler& filler, Checkpoint& checkpoint, Range rows,
                  TableSpan piece, const GapMask& gaps) {
    const FittedImputer& imputer = loaded.imputer.value();
    StagingFile& staging = outputs_.staging();
    std::uint64_t staged = 0;
    const auto stage = [&](std::size_t layer, RowNumber first, const GapMask& own,
                           TableSpan cells) { staged += staging.write(layer, first, own, cells); };
    Audit audit;
    if (PagedFile* log = outputs_.donor_log()) {
      audit = [&, log](Queries& wave, std::span<const LocalRow> filled) {
        log_donors(*log, setup_.tables.train(), imputer.method(), wave, rows.begin, piece, filled);
      };
    }
    model::UncertainFill uncertain{imputer, loaded.stages, loaded.staged_input.value(),
                                   loaded.ensemble ? &*loaded.ensemble : nullptr, stage};
    if (PagedFile* log = outputs_.interval_log())
      uncertain.take_intervals =
          std::bind_front(log_intervals, std::ref(*log), std::cref(imputer.method().roles));

    for (PagedFile* log : outputs_.logs()) log->begin_page(rows);
    const Tally tally = job_.wants_uncertainty() && imputer.learned() != nullptr
                            ? uncertain(filler, rows.begin, piece, gaps, audit)
                            : loaded.stages.fill(filler, uncertain.input, rows.begin, piece, gaps,
                                                 {.audit = audit});
    for (PagedFile* log : outputs_.logs()) log->end_page();
    if (job_.draws == 0) stage(0, rows.begin, gaps, piece);
    checkpoint.add(rows, tally, staged);
    own_pieces_.push_back(rows);
    stats_.tally += tally;
  }

  /// Turns the staged rows into the job's files.
  void finish(const Resumed& resumed, Checkpoint& checkpoint, const io::Tick& tick,
              const AddFiles& add_files) {
    const double saving = checkpoint.seconds_spent();
    std::vector<Range> pieces = comm_.concatenate(std::span<const Range>(own_pieces_));
    std::ranges::copy(resumed.pieces, std::back_inserter(pieces));
    try {
      outputs_.write_drafts(
          pieces, [&] { checkpoint.verify(comm_, pieces); }, tick);
    } catch (const AgreedFailure& failure) {
      if (failure.cause() != Cause::failure) throw;
      throw AgreedFailure(failure.cause(), fmt::format("could not finish {}: {}",
                                                       job_.output.string(), failure.what()));
    }
    end_phase("write", checkpoint.seconds_spent() - saving);

    stats_.seconds.emplace_back("checkpoint", checkpoint.seconds_spent());
    stats_.tally = comm_.sum(stats_.tally) += resumed.tally;
    stats_.tally.left_missing = all_gaps_ - stats_.tally.from_donors - stats_.tally.from_mean;
    stats_.resumed_rows = resumed.rows;
    stats_.peak_memory_bytes = comm_.max(host::peak_memory_bytes());
    outputs_.publish([&](io::Publication& publication) { add_files(stats_, publication); });
  }

  Stopwatch phase_;
  const mpi::Communicator& comm_;
  const Job& job_;
  Observer& observer_;
  const Setup& setup_;
  const schema::Source& input_;
  Outputs outputs_;
  std::vector<Range> own_pieces_;
  RunStats stats_;
  std::uint64_t all_gaps_ = 0;
};

}  // namespace

RunStats run(const mpi::Communicator& comm, const Setup& setup, const Job& job, Observer& observer,
             const AddFiles& add_files) {
  return Run(comm, setup, job, observer).go(add_files);
}

}  // namespace kinfill::job
