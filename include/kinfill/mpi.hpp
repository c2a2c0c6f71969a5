#pragma once

#include <mpi.h>

#include <memory>

#include "kinfill/error.hpp"
#include "kinfill/export.hpp"
#include "kinfill/model.hpp"
#include "kinfill/options.hpp"
#include "kinfill/rows.hpp"

namespace kinfill {

/// Fills gaps from a training table that is spread over a communicator, with the same bits that
/// Imputer gives for the whole.
///
/// The constructor and `transform` are collective, and if one rank throws, all do. They call MPI
/// from the calling thread alone, on a duplicate of the communicator, so MPI_THREAD_FUNNELED is
/// enough and the caller's messages are safe. The destructor calls none. An MPI call that fails
/// aborts the job, whatever the communicator's error handler, since the other ranks cannot be told.
class KINFILL_EXPORT DistributedImputer {
 public:
  /// The training table is every rank's `own_rows`, in the order of the ranks. A rank may have
  /// none, but all give the same width and options. The rows are copied, and dealt out
  /// afresh. `comm` must outlive the last transform.
  DistributedImputer(MPI_Comm comm, TableView own_rows, const Options& options = {});

  /// Fills the gaps of this rank's `table` in place, and returns the count over all ranks.
  Tally transform(TableSpan table) const;

 private:
  struct Fitted;
  MPI_Comm comm_;
  std::shared_ptr<const Fitted> fitted_;
};

/// A Model whose training rows are spread over a communicator, with the same bits and the same
/// file.
///
/// All but `options` and the destructor are collective, on the terms of DistributedImputer.
class KINFILL_EXPORT DistributedModel {
 public:
  /// All ranks give the same names, roles and `fitting`. Each may have its own lists of levels.
  DistributedModel(MPI_Comm comm, TableView own_rows, std::span<const Column> columns,
                   const Fitting& fitting = {});
  /// Each rank reads its share of the file.
  DistributedModel(MPI_Comm comm, const std::filesystem::path& file);

  [[nodiscard]] const Options& options() const;

  /// Fills the gaps of this rank's `table`, and returns the count over all ranks.
  Tally transform(TableSpan table, std::span<Column> columns) const;

  /// Rank 0 writes the file.
  void save(const std::filesystem::path& file) const;

 private:
  struct Fitted;
  MPI_Comm comm_;
  std::shared_ptr<const Fitted> fitted_;
};

}  // namespace kinfill
