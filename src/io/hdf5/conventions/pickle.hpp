#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kinfill::io {

/// The items of a list of names as pandas keeps it in an attribute: a Python pickle of protocol 0.
/// A tuple's parts are joined with dots. Empty if it is anything else; nothing in it is ever run.
[[nodiscard]] std::vector<std::string> unpickle_names(std::string_view pickle);

}  // namespace kinfill::io
