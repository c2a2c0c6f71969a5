#pragma once

#include "cuda/kernels/layout.hpp"
#include "cuda/runtime.hpp"

/// Each of these queues a kernel, and returns without waiting for it.
namespace kinfill::cuda {

/// Fills in `rows.observed`.
void mark_observed(const DeviceRows& rows, const Stream& stream);

void code_donors(const Donors& donors, const Stream& stream);
/// The codes include each query's limit, so they are made again for every round.
void code_queries(const QueryBatch& batch, const Coding& coding, const Stream& stream);

/// Readies the current GPU for `filter`. Throws if this build has no code that it can run.
void prepare_filter();
/// Lists each query's survivors: at least every donor of the round whose key is within its limit.
void filter(const QueryBatch& batch, const Donors& donors, Range round, const Stream& stream);

/// Gives the survivors their exact keys, keeps those that are among the k best so far for some gap,
/// and lowers the limits.
void refine(const QueryBatch& batch, const Donors& donors, Range round, const Stream& stream);

/// Packs the pools into `winners`, and adds their length to `count`.
void collect(const QueryBatch& batch, DonorKey* winners, std::uint32_t* count,
             const Stream& stream);

}  // namespace kinfill::cuda
