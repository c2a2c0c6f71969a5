#pragma once

#include <stdexcept>

#include "kinfill/export.hpp"

namespace kinfill {

/// The caller's options or data are at fault. The message says what, where, and what to do.
class KINFILL_EXPORT InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kinfill
