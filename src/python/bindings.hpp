#pragma once

#include <nanobind/nanobind.h>

#include "kinfill/options.hpp"

namespace kinfill::python {

/// Throws InputError for a value that is not one of its option's.
[[nodiscard]] Options options_from(const nanobind::dict& given);

void bind_model(nanobind::module_& module);

}  // namespace kinfill::python
