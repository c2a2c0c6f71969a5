#pragma once

#include <span>
#include <string>

#include "io/markers.hpp"
#include "schema/names.hpp"

namespace kinfill::schema {

/// The VALUE of a rule, which is VALUE or LIST=VALUE.
[[nodiscard]] inline std::string value_in(const std::string& rule) {
  return rule.substr(rule.rfind('=') + 1);
}

/// Adds what `rules` say marks a gap in `sheet`. Their lists pick from `listed`, which are the
/// names of this sheet's columns or of another's.
void add_markers(io::Markers& markers, const io::Sheet& sheet, std::span<const std::string> rules,
                 const Names& listed);

}  // namespace kinfill::schema
