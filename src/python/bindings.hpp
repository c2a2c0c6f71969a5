#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

#include "kinfill/options.hpp"

namespace kinfill::python {

/// These throw InputError for a value that is not one of its option's.
[[nodiscard]] Options options_from(const nanobind::dict& given);
[[nodiscard]] Device device_from(std::string_view name);

void bind_model(nanobind::module_& module);

}  // namespace kinfill::python
