#pragma once

#include <cstddef>
#include <span>

#include "core/shard.hpp"
#include "core/wire.hpp"
#include "method/queries.hpp"

/// A *request* carries queries and their gaps' limits to another rank. Its *reply* carries back the
/// donors there that beat those limits.
namespace kinfill::mpi {

struct Request {
  explicit Request(const Bytes& bytes);

  /// The most that one query adds to a request.
  [[nodiscard]] static std::size_t bytes_for(Queries& queries, QueryId id);
  [[nodiscard]] static Bytes write(Queries& queries, std::span<const QueryId> ids);

  /// Adds the queries to a set, where they point into the request's bytes.
  void add_to(Queries& queries) const;

  std::span<const std::uint32_t> gap_counts;
  std::span<const Gap> gaps;
  std::span<const double> cells;
};

/// The reply to a request, whose gaps have become `gaps` of `served`.
[[nodiscard]] Bytes write_reply(Queries& served, std::span<Gap> gaps);

/// Offers a reply's donors to the queries that the request was written from.
void merge_reply(const Bytes& reply, Queries& queries, std::span<const QueryId> ids);

}  // namespace kinfill::mpi
