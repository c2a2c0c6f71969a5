#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/collectives.hpp"
#include "core/parallel.hpp"

namespace kinfill {

/// Collective on `comm`. Returns `make(i)` for every i below `count`, on every rank. Each is made
/// once, by one thread of one rank. A T has `save(MessageWriter&)`, and is made from a
/// MessageReader.
template <class T, class Make>
[[nodiscard]] std::vector<T> share_out(const Collectives& comm, std::size_t count,
                                       const Make& make) {
  const Range own = Range{0, count}.part(comm.rank(), comm.size());
  const Bytes made = together(comm, [&] {
    std::vector<std::optional<T>> items(own.size());
    parallel_pieces(own.size(), 1,
                    [&](Range one) { items[one.begin] = make(own.begin + one.begin); });
    MessageWriter writer;
    for (const std::optional<T>& item : items) item.value().save(writer);
    return writer.finish();
  });
  std::vector<T> all;
  for (const Bytes& bytes : comm.all_gather(made)) {
    for (MessageReader reader(bytes); !reader.done();) all.emplace_back(reader);
  }
  return all;
}

}  // namespace kinfill
