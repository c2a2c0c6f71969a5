#pragma once

#include <vector>

#include "io/hint.hpp"
#include "method/option_table.hpp"
#include "schema/source.hpp"
#include "stats/profile.hpp"

namespace kinfill::schema {

struct HintTopics {
  bool identifiers;
  bool scale;  ///< A column that decides nearly all of the distance.

  /// Those that a run has not dealt with.
  [[nodiscard]] static HintTopics left_by(const Options& options, const TunedOptions& free,
                                          bool as_is) {
    return {!as_is && options.strategy != Strategy::learned, !is_scale_moot(options, free)};
  }
};

/// What the user may have overlooked.
[[nodiscard]] std::vector<io::Hint> find_hints(const Source& source, const Profile& profile,
                                               HintTopics topics);

/// Tells the user how many cells a file's valid range has turned into gaps.
[[nodiscard]] std::string out_of_range_text(std::uint64_t cells);

}  // namespace kinfill::schema
