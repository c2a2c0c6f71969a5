#include "mpi/messages.hpp"

#include <vector>

namespace kinfill::mpi {

Request::Request(const Bytes& bytes) {
  MessageReader reader(bytes);
  gap_counts = reader.get_array<std::uint32_t>();
  gaps = reader.get_array<Gap>();
  cells = reader.get_array<double>();
}

std::size_t Request::bytes_for(Queries& queries, QueryId id) {
  return sizeof(std::uint32_t) + queries.gaps(id).size_bytes() + queries.row(id).size_bytes();
}

Bytes Request::write(Queries& queries, std::span<const QueryId> ids) {
  std::vector<std::uint32_t> gap_counts;
  std::size_t gaps = 0;
  for (const QueryId id : ids) {
    gap_counts.push_back(static_cast<std::uint32_t>(queries.gaps(id).size()));
    gaps += gap_counts.back();
  }
  MessageWriter writer(3 * kArrayOverhead + ids.size() * sizeof(std::uint32_t) +
                       gaps * sizeof(Gap) + ids.size() * queries.columns() * sizeof(double));
  writer.put_array(gap_counts);
  writer.begin_array(gaps);
  for (const QueryId id : ids) writer.put_part(queries.gaps(id));
  writer.begin_array(ids.size() * queries.columns());
  for (const QueryId id : ids) writer.put_part(queries.row(id));
  return writer.finish();
}

void Request::add_to(Queries& queries) const {
  const Gap* gap = gaps.data();
  for (std::size_t i = 0; i < gap_counts.size(); ++i) {
    queries.add_query(&cells[i * queries.columns()]);
    for (const Gap* end = gap + gap_counts[i]; gap != end; ++gap) {
      queries.add_gap(gap->column, gap->limit);
    }
  }
}

Bytes write_reply(Queries& served, std::span<Gap> gaps) {
  std::vector<std::uint32_t> counts;
  std::size_t donors = 0;
  for (Gap& gap : gaps) {
    counts.push_back(static_cast<std::uint32_t>(served.donors(gap).size()));
    donors += counts.back();
  }
  MessageWriter writer(2 * kArrayOverhead + counts.size() * sizeof(std::uint32_t) +
                       donors * sizeof(Donor));
  writer.put_array(counts);
  writer.begin_array(donors);
  for (Gap& gap : gaps) writer.put_part(served.donors(gap));
  return writer.finish();
}

void merge_reply(const Bytes& reply, Queries& queries, std::span<const QueryId> ids) {
  MessageReader reader(reply);
  const std::uint32_t* count = reader.get_array<std::uint32_t>().data();
  const Donor* donor = reader.get_array<Donor>().data();
  for (const QueryId id : ids) {
    for (Gap& gap : queries.gaps(id)) {
      for (const Donor* end = donor + *count++; donor != end; ++donor) queries.offer(gap, *donor);
    }
  }
}

}  // namespace kinfill::mpi
