#pragma once

#include <optional>
#include <vector>

#include "pipeline/budget.hpp"
#include "search/kernels.hpp"

namespace kinfill::pipeline {

/// A job's tables, open, and the resources that it gets. No cell has been read yet.
struct Setup {
  /// Collective on `comm`. Throws if the job is ill-formed or cannot fit.
  Setup(const comm::Communicator& comm, const Job& job, Observer& observer);

  [[nodiscard]] const io::TableFile& train() const {
    return separate_train ? *separate_train : input;
  }
  /// Every file that the job reads.
  [[nodiscard]] std::vector<io::Path> files() const;

  io::TableFile input;
  std::optional<io::TableFile> separate_train;
  const Kernels* kernels = nullptr;
  std::size_t k = 0;
  Shape shape;
  Budget budget;
};

}  // namespace kinfill::pipeline
