#pragma once

#include <functional>

#include "pipeline/stage.hpp"

namespace kinfill::pipeline {

/// Collective on `comm`. Makes the output from the input and a complete stage, and publishes it.
///
/// The ranks share the copying and the compressing. The staged rows are left as they are, so a stop
/// here loses no searching. `tick` is called often on every rank, and may throw.
void assemble(const comm::Communicator& comm, Workspace& workspace, const Stage& stage,
              const io::TableFile& input, const std::function<void()>& tick);

}  // namespace kinfill::pipeline
