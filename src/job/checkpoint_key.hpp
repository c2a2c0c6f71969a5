#pragma once

#include <cstdint>

#include "job/load.hpp"
#include "job/staging_file.hpp"

namespace kinfill::job {

/// A checksum of everything that the staged rows and the donor log depend on. It is part of the
/// checkpoint's format, so a job that a release could run must keep that release's key.
[[nodiscard]] std::uint64_t checkpoint_key(const Setup& setup, const Job& job, Options options,
                                           const LoadedTables& loaded, const StagingFile& staging);

}  // namespace kinfill::job
