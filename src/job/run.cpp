#include "job/run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/collectives.hpp"
#include "core/failure.hpp"
#include "core/parallel.hpp"
#include "core/select.hpp"
#include "host/process.hpp"
#include "host/signals.hpp"
#include "impute/block.hpp"
#include "io/fingerprint.hpp"
#include "job/checkpoint.hpp"
#include "job/load.hpp"
#include "job/pacer.hpp"
#include "mpi/exchange.hpp"
#include "mpi/model.hpp"

namespace kinfill::job {
namespace {

using mpi::Exchange;
using mpi::Model;

class Run {
 public:
  Run(const mpi::Communicator& comm, const Setup& setup, const Job& job, Observer& observer)
      : comm_(comm),
        job_(job),
        observer_(observer),
        setup_(setup),
        k_(list_length(job.options, setup.shape.train_rows)),
        input_(setup_.tables.input()),
        outputs_(comm, job, setup_.tables) {
    stats_.shape = setup_.shape;
    stats_.empty_lines = input_.sheet().empty_lines();
  }

  RunStats go(const AddFiles& add_files) {
    LoadedTables loaded(comm_, setup_, job_, observer_);
    outputs_.plan(loaded.profile, observer_);
    stats_.cells_out_of_range = loaded.cells_out_of_range;
    const bool has_gaps = std::exchange(loaded.profile, Profile()).gaps() > 0;
    end_phase("read");

    std::optional<Method> method;
    if (outputs_.staging().has_whole_rows() || has_gaps)
      method.emplace(ShardView{loaded.slice.view()}, job_.options, input_.features().roles, comm_);
    Checkpoint checkpoint(outputs_, checksum_of_job(loaded, method ? method->answer_version : 1),
                          job_.checkpoint_seconds);
    const Resumed resumed = checkpoint.resume(comm_, setup_.shape.rows);
    if (resumed.discarded) {
      observer_.warn(
          "some checkpointed rows are damaged, or from other cells or options; they will be done "
          "again");
    }
    if (resumed.rows > 0) observer_.resumed(resumed.rows);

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
      if (method && resumed.rows < setup_.shape.rows)
        fill(*method, loaded, resumed, checkpoint, tick);
      method.reset();
      loaded.slice = {};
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
  /// Time spent saving checkpoints is reported on its own.
  void end_phase(std::string_view name, double saving = 0) {
    stats_.seconds.emplace_back(name, phase_.lap() - saving);
  }

  void fill(const Method& method, LoadedTables& loaded, const Resumed& resumed,
            Checkpoint& checkpoint, const io::Tick& tick) {
    if (job_.options.strategy == Strategy::neighbors) {
      const Model model(comm_, std::move(loaded.slice), loaded.own_rows.begin, method.metric, k_,
                        *setup_.kernels);
      end_phase("index");
      search(method, model, resumed, checkpoint, tick);
    } else {
      loaded.slice = {};
      fill_plainly(method, resumed, checkpoint, tick);
    }
    end_phase("search", checkpoint.seconds_spent());
  }

  /// Turns the staged rows into the job's files.
  void finish(const Resumed& resumed, Checkpoint& checkpoint, const io::Tick& tick,
              const AddFiles& add_files) {
    const double saving = checkpoint.seconds_spent();
    std::vector<Range> pieces = comm_.concatenate(std::span<const Range>(own_pieces_));
    std::ranges::copy(resumed.pieces, std::back_inserter(pieces));
    try {
      outputs_.close_staging(tick);
      checkpoint.verify(comm_, pieces);
      outputs_.write_drafts(std::move(pieces), tick);
    } catch (const AgreedFailure& failure) {
      if (failure.cause() != Cause::failure) throw;
      throw AgreedFailure(failure.cause(), fmt::format("could not finish {}: {}",
                                                       job_.output.string(), failure.what()));
    }
    end_phase("write", checkpoint.seconds_spent() - saving);

    stats_.seconds.emplace_back("checkpoint", checkpoint.seconds_spent());
    stats_.tally = comm_.sum(stats_.tally) += resumed.tally;
    stats_.resumed_rows = resumed.rows;
    stats_.peak_memory_bytes = comm_.max(host::peak_memory_bytes());
    outputs_.publish([&](io::Publication& publication) { add_files(stats_, publication); });
  }

  /// Of everything that the staged rows and the donor log's pages depend on.
  std::uint64_t checksum_of_job(const LoadedTables& loaded, unsigned answer_version) {
    const Options& options = job_.options;
    const io::CellType type = outputs_.staging().cell_type();
    const auto number = [](auto choice) { return static_cast<int>(choice); };
    std::string text = fmt::format(
        "{} {} {} {} {} {} {} {} {} {} {} {} {} ", loaded.contents, setup_.shape.train_rows,
        setup_.shape.rows, outputs_.staging().has_whole_rows(), type.size, type.foreign_order, k_,
        number(options.weights), number(options.scale), options.min_shared,
        number(options.aggregate), number(options.strategy), options.fill_value);
    for (const Role role : input_.features().roles) text += std::to_string(number(role));
    if (options.regression > 0) text += fmt::format(" {} ", options.regression);
    if (job_.donors) {
      text += fmt::format("{} {} {} {}", job_.donors->string(), input_.compared_names(),
                          input_.sheet_columns(), setup_.tables.train().sheet_columns());
      for (const auto& [feature, levels] : input_.features().levels)
        text += fmt::format("{}", levels.all());
    }
    return io::fingerprint(text, answer_version - 1);
  }

  void read_block(const Model& model, Range rows, TableSpan block) const {
    if (comm_.size() > 1 || setup_.tables.has_separate_train())
      return input_.read(rows.begin, block);
    const TableView whole = model.shard().cells;  // Already read and decoded.
    parallel_for(block.rows, block.columns, [&](std::size_t row) {
      std::ranges::copy(whole[rows.begin + row], block[row].begin());
    });
  }

  /// Fills some rows by `fill(audit)`, writes them, and notes them for the checkpoint.
  template <class Fill>
  void finish_piece(const Method& method, Checkpoint& checkpoint, Range rows, TableSpan piece,
                    const Fill& fill) {
    Audit audit;
    DonorLog* donor_log = outputs_.donor_log();
    if (donor_log != nullptr) {
      donor_log->begin_page(rows);
      audit = [&](Queries& wave, std::span<const LocalRow> filled) {
        donor_log->add(method, wave, piece, filled);
      };
    }
    StagingFile& staging = outputs_.staging();
    const ObservedCells observed(staging.has_whole_rows() ? TableView{} : piece);
    const Tally tally = fill(audit);
    if (donor_log != nullptr) donor_log->end_page();
    observed.erase_from(piece);
    checkpoint.add(rows, tally, staging.write(rows.begin, piece));
    own_pieces_.push_back(rows);
    stats_.tally += tally;
  }

  void fill_plainly(const Method& method, const Resumed& resumed, Checkpoint& checkpoint,
                    const io::Tick& tick) {
    together(comm_, [&] {
      for (const Range share : resumed.own_share) {
        input_.read_blocks(share, [&](RowNumber first, TableSpan block) {
          tick();
          finish_piece(
              method, checkpoint, {first, first + block.rows}, block,
              [&](const Audit& audit) { return fill_without_donors(block, method, audit); });
        });
      }
    });
  }

  /// What lasts from one block to the next.
  struct BlockSearch {
    const Method& method;
    Exchange& exchange;
    Checkpoint& checkpoint;
    Queries wave;
    Pacer pacer;
    RowNumber done = 0;
  };

  void fill_in_pieces(BlockSearch& search, RowNumber first_row, TableSpan block) {
    const auto find_donors = [&](Queries& wave, Range part) {
      search.exchange.find_donors(wave, {search.done + part.begin, search.done + part.end});
    };
    const std::vector<LocalRow> queries = rows_with_gaps(block, 1, block.columns);
    Range unfilled{0, queries.size()};
    for (Range rest{0, block.rows}; !rest.empty();) {
      const Stopwatch watch;
      const Range taken = unfilled.take(search.pacer.next(unfilled.size()));
      const Range rows =
          rest.take(unfilled.empty() ? rest.size() : queries[taken.end] - rest.begin);
      const TableSpan piece = block.slice(rows.begin, rows.size());
      finish_piece(search.method, search.checkpoint, {first_row + rows.begin, first_row + rows.end},
                   piece, [&](const Audit& audit) {
                     return fill_block(piece, search.method, search.wave, find_donors, audit);
                   });
      search.pacer.note(taken.size(), watch.seconds());
      search.exchange.report(search.done += rows.size());
    }
  }

  void search(const Method& method, const Model& model, const Resumed& resumed,
              Checkpoint& checkpoint, const io::Tick& tick) {
    const Shape& shape = setup_.shape;
    const Budget& budget = setup_.budget;
    auto exchange = together(comm_, [&] {
      return Exchange(comm_, model, *setup_.kernels, budget.buffers, k_, [&](RowNumber done) {
        observer_.progress(resumed.rows + done, shape.rows);
        tick();
      });
    });

    comm_.agree(exchange.run([&] {
      if (shape.columns == 0) return;
      Table buffer(std::min(budget.block_rows, shape.rows), shape.columns);
      BlockSearch search{method, exchange, checkpoint, exchange.make_wave(),
                         Pacer(shape, job_.checkpoint_seconds)};
      for (Range rest : resumed.own_share) {
        while (!rest.empty()) {
          const Range rows = input_.take_rows(rest, budget.block_rows);
          const TableSpan block = buffer.span().slice(0, rows.size());
          read_block(model, rows, block);
          fill_in_pieces(search, rows.begin, block);
        }
      }
    }));

    stats_.pairs_examined = comm_.sum(exchange.work().examined);
    stats_.pairs_refined = comm_.sum(exchange.work().refined);
    stats_.busiest_rank_pairs = comm_.max(exchange.work().examined);
    stats_.bytes_sent = comm_.sum(exchange.bytes_sent());
  }

  Stopwatch phase_;
  const mpi::Communicator& comm_;
  const Job& job_;
  Observer& observer_;
  const Setup& setup_;
  std::size_t k_;
  const schema::Source& input_;
  Outputs outputs_;
  std::vector<Range> own_pieces_;
  RunStats stats_;
};

}  // namespace

RunStats run(const mpi::Communicator& comm, const Setup& setup, const Job& job, Observer& observer,
             const AddFiles& add_files) {
  return Run(comm, setup, job, observer).go(add_files);
}

}  // namespace kinfill::job
