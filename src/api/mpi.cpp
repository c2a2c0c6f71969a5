#include "kinfill/mpi.hpp"

#include <optional>

#include "core/collectives.hpp"
#include "core/failure.hpp"
#include "core/select.hpp"
#include "impute/check.hpp"
#include "impute/fitted_imputer.hpp"
#include "method/option_table.hpp"
#include "mpi/distributed_index.hpp"

namespace kinfill {
namespace {

constexpr mpi::SearchBuffers kBuffers{
    .wave_bytes = 64 * kMiB, .serving_bytes = 32 * kMiB, .message_bytes = 16 * kMiB};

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

}  // namespace

struct DistributedImputer::Fitted {
  Fitted(const mpi::Communicator& own, TableView own_rows, const Options& options, Device device)
      : comm(own),
        index(comm, together(own, [&] { return copy_of(own_rows); }),
              Backend::on(device, own, own.node_mates()), kBuffers),
        imputer(index, options, Roles(own_rows.columns)) {}

  /// Each call puts its own duplicate here, since the destructor could not free one that was kept.
  mutable mpi::Communicator comm;
  mpi::DistributedIndex index;
  FittedImputer imputer;
};

DistributedImputer::DistributedImputer(MPI_Comm comm, TableView own_rows, const Options& options,
                                       Device device)
    : comm_(comm) {
  on_own_communicator(comm, [&](const mpi::Communicator& own) {
    const std::size_t columns = own.max(own_rows.columns);
    std::string settings(name_of(device));
    for (const OptionSpec& option : option_table()) settings += option.text(options) + " ";
    const bool alike = own.all_equal(std::hash<std::string>{}(settings));
    together(own, [&] {
      if (!alike) throw InputError("the ranks have different options");
      check_table(own_rows, columns, "rank " + std::to_string(own.rank()) + "'s training table");
    });
    fitted_ = std::make_shared<const Fitted>(own, own_rows, options, device);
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

}  // namespace kinfill
