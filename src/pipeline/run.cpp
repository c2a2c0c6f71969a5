#include "pipeline/run.hpp"

#include <fmt/format.h>

#include "comm/agree.hpp"
#include "impute/block.hpp"
#include "io/filters.hpp"
#include "pipeline/assemble.hpp"
#include "pipeline/checkpoint.hpp"
#include "pipeline/exchange.hpp"
#include "pipeline/host.hpp"
#include "pipeline/model.hpp"
#include "pipeline/pacer.hpp"
#include "pipeline/scan.hpp"
#include "pipeline/setup.hpp"
#include "pipeline/signals.hpp"
#include "table/parallel.hpp"
#include "table/select.hpp"

namespace kinfill::pipeline {
namespace {

class Run {
 public:
  Run(const comm::Communicator& comm, const Job& job, Observer& observer)
      : comm_(comm),
        job_(job),
        observer_(observer),
        setup_(comm, job, observer),
        workspace_(comm, job.output, job.force, setup_.files()),
        stage_(comm, workspace_, setup_.input) {
    account_.shape = setup_.shape;
  }

  Account go() {
    announce();
    end_phase("open");
    const Range own_rows = share_of(setup_.train());
    Table slice;
    Checkpoint checkpoint(workspace_, stage_, read_tables(own_rows, slice),
                          job_.checkpoint_seconds);
    const Resumed resumed = checkpoint.resume(comm_, setup_.shape.rows);
    if (resumed.discarded) {
      observer_.warn(
          "some checkpointed rows are damaged, or from other cells or options; they will be done "
          "again");
    }
    if (resumed.rows > 0) observer_.resumed(resumed.rows);
    end_phase("read");

    const auto tick = [&] {
      try {
        obey_stop_request();
      } catch (const comm::Stopped&) {
        checkpoint.save();  // At once: a launcher may give only a second.
        throw;
      }
      checkpoint.save_if_due();
    };
    double saving = 0;
    try {
      if (resumed.rows < setup_.shape.rows) {
        const Method method(slice.view(), job_.options, Roles(setup_.shape.columns), comm_);
        const Model model(comm_, std::move(slice), own_rows.begin, method.metric, setup_.k,
                          *setup_.kernels);
        end_phase("index");
        fill(method, model, resumed, checkpoint, tick);
        saving = checkpoint.seconds_spent();
        end_phase("search", saving);
      }
      assemble(comm_, workspace_, stage_, setup_.input, tick);
    } catch (const comm::AgreedFailure& failure) {
      if (failure.cause() != comm::Cause::stopped) throw;
      comm::together(comm_, [&] { checkpoint.save(); });
      throw comm::AgreedFailure(failure.cause(),
                                fmt::format("{}; run the same command to go on", failure.what()));
    }
    end_phase("write", checkpoint.seconds_spent() - saving);

    account_.seconds.emplace_back("checkpoint", checkpoint.seconds_spent());
    account_.tally = comm_.sum(account_.tally) += resumed.tally;
    account_.resumed_rows = resumed.rows;
    account_.peak_memory_bytes = comm_.max(peak_memory_bytes());
    return account_;
  }

 private:
  void announce() const {
    observer_.started(setup_.shape);
    const std::string filter =
        io::unsafe_filter(io::h5::Id(H5Dget_create_plist(setup_.input.dataset())));
    if (!filter.empty()) {
      observer_.warn(fmt::format(
          "the output's table is stored uncompressed, as the filter {} cannot be relied on to "
          "write every bit",
          filter));
    }
  }

  /// Time spent saving checkpoints is reported on its own.
  void end_phase(std::string_view name, double saving = 0) {
    account_.seconds.emplace_back(name, phase_.lap() - saving);
  }

  [[nodiscard]] Range share_of(const io::TableFile& file) const {
    return Range{0, file.columns() == 0 ? 0 : file.rows()}.part(comm_.rank(), comm_.size());
  }

  /// Checks every cell of both tables before any is searched for, keeps this rank's training rows,
  /// and returns a checksum of everything that the answer depends on.
  std::uint64_t read_tables(Range own_rows, Table& slice) const {
    const Shape& shape = setup_.shape;
    std::array<std::uint64_t, 2> contents{};
    comm::together(comm_, [&] {
      slice = Table(own_rows.size(), shape.columns);
      const std::uint64_t at_once = fit_count(1024 * kMiB, shape.columns * sizeof(double));
      contents[0] = scan_rows(setup_.train(), own_rows, at_once, &slice);
    });
    if (setup_.separate_train) {
      comm::together(comm_, [&] {
        contents[1] = scan_rows(setup_.input, share_of(setup_.input), setup_.budget.block_rows);
      });
    }
    comm_.sum_words(contents);

    const io::CellType type = setup_.input.cell_type();
    const std::array<std::uint64_t, 9> fields{contents[0],
                                              contents[1],
                                              shape.train_rows,
                                              shape.rows,
                                              shape.columns,
                                              type.size,
                                              type.foreign_order ? 1U : 0U,
                                              setup_.k,
                                              static_cast<std::uint64_t>(job_.options.weights)};
    return fingerprint(std::as_bytes(std::span(fields)), sizeof fields, 0);
  }

  void read_block(const Model& model, Range rows, TableSpan block) const {
    if (comm_.size() > 1 || setup_.separate_train) return setup_.input.read(rows.begin, block);
    const TableView whole = model.shard().cells;  // Already read and decoded.
    parallel_for(block.rows, block.columns, [&](std::size_t row) {
      std::ranges::copy(whole[rows.begin + row], block[row].begin());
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

  /// Each piece is filled, written and noted for the checkpoint before the next is begun.
  void fill_in_pieces(BlockSearch& search, RowNumber first_row, TableSpan block) {
    const std::vector<LocalRow> queries = rows_with_gaps(block, 1, block.columns);
    Range unfilled{0, queries.size()};
    for (Range rest{0, block.rows}; !rest.empty();) {
      const Stopwatch watch;
      const Range taken = unfilled.take(search.pacer.next(unfilled.size()));
      const Range rows =
          rest.take(unfilled.empty() ? rest.size() : queries[taken.end] - rest.begin);
      const TableSpan piece = block.slice(rows.begin, rows.size());
      const Tally tally =
          fill_block(piece, search.method, search.wave, [&](Queries& wave, Range part) {
            search.exchange.find_donors(wave, {search.done + part.begin, search.done + part.end});
          });
      search.pacer.note(taken.size(), watch.seconds());
      search.checkpoint.add({first_row + rows.begin, first_row + rows.end}, tally,
                            stage_.write(first_row + rows.begin, piece));
      account_.tally += tally;
      search.exchange.report(search.done += rows.size());
    }
  }

  void fill(const Method& method, const Model& model, const Resumed& resumed,
            Checkpoint& checkpoint, const std::function<void()>& tick) {
    const Shape& shape = setup_.shape;
    const Budget& budget = setup_.budget;
    auto exchange = comm::together(comm_, [&] {
      return Exchange(comm_, model.index(), model.router(), *setup_.kernels, budget, setup_.k,
                      [&](RowNumber done) {
                        observer_.progress(resumed.rows + done, shape.rows);
                        tick();
                      });
    });

    comm::agree(comm_, exchange.run([&] {
      if (shape.columns == 0) return;
      Table buffer(std::min(budget.block_rows, shape.rows), shape.columns);
      BlockSearch search{method, exchange, checkpoint, exchange.make_wave(),
                         Pacer(shape, job_.checkpoint_seconds)};
      for (Range rest : resumed.own_share) {
        while (!rest.empty()) {
          const Range rows = take_rows(setup_.input, rest, budget.block_rows);
          const TableSpan block = buffer.span().slice(0, rows.size());
          read_block(model, rows, block);
          fill_in_pieces(search, rows.begin, block);
        }
      }
    }));

    account_.pairs_examined = comm_.sum(exchange.work().examined);
    account_.pairs_refined = comm_.sum(exchange.work().refined);
    account_.busiest_rank_pairs = comm_.max(exchange.work().examined);
    account_.bytes_sent = comm_.sum(exchange.bytes_sent());
  }

  Stopwatch phase_;
  const comm::Communicator& comm_;
  const Job& job_;
  Observer& observer_;
  Setup setup_;
  Workspace workspace_;
  Stage stage_;
  Account account_;
};

}  // namespace

Account run(const comm::Communicator& comm, const Job& job, Observer& observer) {
  return Run(comm, job, observer).go();
}

}  // namespace kinfill::pipeline
