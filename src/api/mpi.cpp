#include "kinfill/mpi.hpp"

#include <optional>

#include "core/collectives.hpp"
#include "core/failure.hpp"
#include "core/select.hpp"
#include "impute/block.hpp"
#include "impute/check.hpp"
#include "method/wording.hpp"
#include "mpi/exchange.hpp"
#include "mpi/model.hpp"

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
  Fitted(const mpi::Communicator& comm, TableView own_rows, const Options& options,
         std::size_t list_length)
      : k(list_length), method({own_rows}, options, Roles(own_rows.columns), comm) {
    if (options.strategy != Strategy::neighbors) return;
    RowNumber first_row = own_rows.rows;
    comm.sum_below({&first_row, 1});
    model.emplace(comm, together(comm, [&] { return copy_of(own_rows); }), first_row, method.metric,
                  k, usable_kernels().front());
  }

  std::size_t k;
  Method method;
  std::optional<mpi::Model> model;
};

DistributedImputer::DistributedImputer(MPI_Comm comm, TableView own_rows, const Options& options)
    : comm_(comm) {
  on_own_communicator(comm, [&](const mpi::Communicator& own) {
    const RowNumber rows = own.sum(RowNumber{own_rows.rows});
    const std::size_t columns = own.max(own_rows.columns);
    const std::uint64_t settings = std::hash<std::string>{}(spell_out(options));
    const bool alike = own.all_equal(settings);
    const std::size_t k = together(own, [&] {
      if (!alike) throw InputError("the ranks have different options");
      check_table(own_rows, columns, "rank " + std::to_string(own.rank()) + "'s training table");
      check_options(options, Roles(columns));
      return list_length(options, rows);
    });
    fitted_ = std::make_shared<const Fitted>(own, own_rows, options, k);
  });
}

Tally DistributedImputer::transform(TableSpan table) const {
  const Method& method = fitted_->method;
  Tally tally;
  on_own_communicator(comm_, [&](const mpi::Communicator& own) {
    together(own, [&] {
      check_table(table, method.roles.size(), "rank " + std::to_string(own.rank()) + "'s table");
    });
    if (const auto& model = fitted_->model) {
      mpi::with_exchange(
          own, *model, usable_kernels().front(), kBuffers, fitted_->k, [](RowNumber /*done*/) {},
          [&](Queries& wave, const FindDonors& find_donors) {
            tally = fill_block(table, method, wave, find_donors);
          });
    } else {
      tally = together(own, [&] { return fill_without_donors(table, method); });
    }
    tally = own.sum(tally);
  });
  return tally;
}

}  // namespace kinfill
