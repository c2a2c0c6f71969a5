#pragma once

#include <cstdint>

namespace kinfill {

/// How much a search did.
struct Work {
  std::uint64_t examined = 0;  ///< Query-donor pairs given to the filter.
  std::uint64_t refined = 0;   ///< Those that got an exact key.

  Work& operator+=(const Work& other) {
    examined += other.examined;
    refined += other.refined;
    return *this;
  }
};

}  // namespace kinfill
