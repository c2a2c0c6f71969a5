#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "io/hdf5/wrapper/dataset.hpp"
#include "io/sheet.hpp"

namespace kinfill::io {

/// The cells that a dataset is to have.
struct NewRows {
  /// Gives some rows in the dataset's own type, row after row.
  std::function<void(Range, std::span<std::byte>)> read;
  std::uint64_t most_at_once;
};

/// Whether `rewrite_chunks` can take this dataset.
[[nodiscard]] bool can_rewrite_chunks(const Dataset& dataset);

/// Collective on `comm`. Replaces all the chunks of a dataset in `copy`, a copy of its file. Every
/// rank encodes some, and the root alone writes them. Throws h5::Error unless a sample reads back.
void rewrite_chunks(const Collectives& comm, const Dataset& dataset, const NewRows& rows,
                    const Path& copy, const Tick& tick);

}  // namespace kinfill::io
