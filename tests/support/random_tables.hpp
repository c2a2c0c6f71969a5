#pragma once

#include <cstdint>
#include <string>

#include "core/table.hpp"
#include "kinfill/options.hpp"
#include "method/role.hpp"

namespace kinfill::testing {

struct Problem {
  Table train;
  Table input;  ///< Some of the training rows, or new rows of the same kind.
  Options options;
  Roles roles;
  std::string description;
};

/// Draws the shape, the kind of values, the pattern of gaps, the type and the options from a seed.
[[nodiscard]] Problem random_problem(std::uint64_t seed);

/// How many seeds a property test tries: `usual`, times KINFILL_TEST_EFFORT if that is set.
[[nodiscard]] std::uint64_t seed_count(std::uint64_t usual);

}  // namespace kinfill::testing
