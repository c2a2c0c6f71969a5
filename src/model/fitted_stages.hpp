#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "censoring/model.hpp"
#include "schema/times.hpp"
#include "series/model.hpp"

namespace kinfill::model {

/// What Stages learn from a training table, in its own order of columns.
struct FittedStages {
  /// Throws std::out_of_range for anything that `save` would not have written.
  [[nodiscard]] static FittedStages load(const Roles& roles, MessageReader& reader);
  void save(MessageWriter& writer) const;

  std::vector<std::uint8_t> is_whole;  ///< For each column: it has nothing but whole numbers.
  std::optional<censoring::Model> censoring{};
  std::optional<series::Model> series{};
  schema::TimeStyle time_style{};
};

}  // namespace kinfill::model
