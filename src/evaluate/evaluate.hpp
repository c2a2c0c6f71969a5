#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "evaluate/gap_map.hpp"
#include "evaluate/score.hpp"
#include "pipeline/setup.hpp"

namespace kinfill::evaluate {

struct Request {
  Options options;
  /// Which of those are to be chosen.
  struct Free {
    bool neighbors = false;
    bool weights = false;
    bool scale = false;
    bool min_shared = false;
  } free;
  std::uint64_t seed = 1;
  bool with_portrait = false;
};

/// Some of the input's rows, before and after the chosen settings fill them.
struct Specimen {
  Table before;
  Table after;
};

/// What a report shows of the table itself.
struct Portrait {
  GapMap map;
  Specimen any_rows;
  Specimen rows_with_gaps;
  Table mean_filled;  ///< `any_rows`, filled with means.
};

/// Every error here is from the held-out cells.
struct Evaluation {
  Score chosen;
  Score defaults;
  std::vector<Score> baselines;  ///< The mean comes first.
  /// Every k under both weights, at the chosen scale and least shared fraction.
  std::vector<Score> curve;
  std::uint64_t hidden_cells = 0;
  std::vector<std::uint64_t> held_out;  ///< How many of them, by column.
  std::vector<std::uint64_t> gaps;      ///< The input's real ones, by column.
  std::size_t searches = 0;
  std::vector<std::string> cautions;  ///< Reasons to doubt the figures, or the choice.
  std::optional<Portrait> portrait;
};

/// Collective on `comm`. Hides cells, and tries settings on them. The result is the same on any
/// number of ranks.
[[nodiscard]] Evaluation evaluate(const comm::Communicator& comm, const pipeline::Setup& setup,
                                  const Request& request, pipeline::Observer& observer);

}  // namespace kinfill::evaluate
