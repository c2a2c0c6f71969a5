#include "kinfill/mpi.hpp"

#include <fmt/format.h>

#include <optional>

#include "core/collectives.hpp"
#include "core/failure.hpp"
#include "core/select.hpp"
#include "impute/check.hpp"
#include "impute/fitted_imputer.hpp"
#include "method/option_table.hpp"
#include "model/public_columns.hpp"
#include "mpi/distributed_index.hpp"

namespace kinfill {
namespace {

mpi::SearchBuffers buffers_for(TableView own_rows) {
  return {
      .wave_bytes = 64 * kMiB,
      .serving_bytes = 32 * kMiB,
      .message_bytes = 16 * kMiB,
      .spare_rows = own_rows.rows / 2 + fit_count(64 * kMiB, own_rows.columns * sizeof(double))};
}

void check_communicator(MPI_Comm comm) {
  int started = 0;
  int ended = 0;
  mpi::check(MPI_Initialized(&started));
  mpi::check(MPI_Finalized(&ended));
  if (started == 0 || ended != 0) throw InputError("MPI is not running");
  if (comm == MPI_COMM_NULL) throw InputError("the communicator is MPI_COMM_NULL");
  int joins_two_groups = 0;
  mpi::check(MPI_Comm_test_inter(comm, &joins_two_groups));
  if (joins_two_groups != 0) throw InputError("the communicator is an intercommunicator");
}

/// Collective. Runs `work` on a duplicate of `shared`, and gives its failure the public type.
template <class Work>
void on_own_communicator(MPI_Comm shared, const Work& work) {
  check_communicator(shared);
  MPI_Comm own = MPI_COMM_NULL;
  mpi::check(MPI_Comm_dup(shared, &own));
  // The duplicate inherits the caller's handler, which might throw through MPI or hide the error.
  mpi::check(MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN));
  std::optional<AgreedFailure> failure;
  try {
    work(mpi::Communicator(own));
  } catch (const AgreedFailure& agreed) {
    failure = agreed;
  }
  mpi::check(MPI_Comm_free(&own));
  if (!failure) return;
  if (failure->cause() == Cause::bad_input) throw InputError(failure->what());
  throw std::runtime_error(failure->what());
}

/// Collective. `more` is anything else that the ranks must agree on.
void check_alike(const mpi::Communicator& comm, const Options& options, std::string more = {}) {
  for (const OptionSpec& option : option_table()) more += " " + option.text(options);
  if (!comm.all_equal(std::hash<std::string>{}(more)))
    throw AgreedFailure(Cause::bad_input, "the ranks have different options");
}

}  // namespace

struct DistributedImputer::Fitted {
  Fitted(const mpi::Communicator& own, TableView own_rows, const Options& options)
      : comm(own),
        index(comm, together(own, [&] { return copy_of(own_rows); }), Backend{},
              buffers_for(own_rows)),
        imputer(index, options, Roles(own_rows.columns)) {}

  /// Each call puts its own duplicate here, since the destructor could not free one that was kept.
  mutable mpi::Communicator comm;
  mpi::DistributedIndex index;
  FittedImputer imputer;
};

DistributedImputer::DistributedImputer(MPI_Comm comm, TableView own_rows, const Options& options)
    : comm_(comm) {
  on_own_communicator(comm, [&](const mpi::Communicator& own) {
    const std::size_t columns = own.max(own_rows.columns);
    check_alike(own, options);
    together(own, [&] {
      check_table(own_rows, columns, "rank " + std::to_string(own.rank()) + "'s training table");
    });
    fitted_ = std::make_shared<const Fitted>(own, own_rows, options);
  });
}

Tally DistributedImputer::transform(TableSpan table) const {
  const FittedImputer& imputer = fitted_->imputer;
  Tally tally;
  on_own_communicator(comm_, [&](const mpi::Communicator& own) {
    fitted_->comm = own;
    together(own, [&] {
      check_table(table, imputer.method().roles.size(),
                  "rank " + std::to_string(own.rank()) + "'s table");
    });
    tally = own.sum(imputer.fill(table).tally);
  });
  return tally;
}

struct DistributedModel::Fitted {
  /// `source` is what a SheetImputer is made from.
  template <class... Source>
  explicit Fitted(mpi::Communicator own, const Source&... source)
      : comm(std::move(own)), imputer(comm, source..., [&](Table& own_rows) {
          const mpi::SearchBuffers buffers = buffers_for(own_rows.view());
          return std::make_unique<mpi::DistributedIndex>(comm, std::move(own_rows), Backend{},
                                                         buffers);
        }) {}

  mutable mpi::Communicator comm;  ///< As in DistributedImputer.
  model::SheetImputer imputer;
};

DistributedModel::DistributedModel(MPI_Comm comm, TableView own_rows,
                                   std::span<const Column> columns, const Fitting& fitting)
    : comm_(comm) {
  on_own_communicator(comm, [&](const mpi::Communicator& own) {
    std::string agreed = std::to_string(fitting.seed);
    for (const OptionSpec& option : option_table())
      agreed += option.tuned != nullptr && fitting.tuned.*option.tuned ? '1' : '0';
    for (const Column& column : columns) {
      const bool is_unused = is_number(column.role) && !column.levels.empty();
      agreed += fmt::format("{} {} {},", column.name, static_cast<int>(column.role), is_unused);
    }
    check_alike(own, fitting.options, agreed);
    const auto request = together(own, [&] { return model::request_for(columns, fitting); });
    fitted_ = std::make_shared<const Fitted>(own, own_rows, model::coded_columns(columns), request);
  });
}

DistributedModel::DistributedModel(MPI_Comm comm, const std::filesystem::path& file) : comm_(comm) {
  on_own_communicator(comm, [&](const mpi::Communicator& own) {
    fitted_ = std::make_shared<const Fitted>(own, model::ModelFile(own, file, [] {}));
  });
}

const Options& DistributedModel::options() const { return fitted_->imputer.description().options; }

Tally DistributedModel::transform(TableSpan table, std::span<Column> columns) const {
  Tally tally;
  on_own_communicator(comm_, [&](const mpi::Communicator& own) {
    fitted_->comm = own;
    tally = model::transform(fitted_->imputer, table, columns);
  });
  return tally;
}

void DistributedModel::save(const std::filesystem::path& file) const {
  on_own_communicator(comm_, [&](const mpi::Communicator& own) {
    fitted_->comm = own;
    fitted_->imputer.save(file);
  });
}

}  // namespace kinfill
