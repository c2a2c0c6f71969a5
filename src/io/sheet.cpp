#include "io/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kinfill/error.hpp"

namespace kinfill::io {

bool Sheet::has_names() const {
  return std::ranges::any_of(columns_, [](const Column& column) { return !column.name.empty(); });
}

std::string Sheet::name_of(std::size_t column) const {
  return columns_[column].name.empty() ? std::to_string(column) : columns_[column].name;
}

std::string Sheet::place_of(RowNumber row) const { return fmt::format("row {}", row); }

void Sheet::stamp_files() {
  std::ranges::transform(files_, std::back_inserter(stamps_), change_stamp);
}

void Sheet::check_unchanged() const {
  for (std::size_t i = 0; i < stamps_.size(); ++i) {
    if (change_stamp(files_[i]) == stamps_[i]) continue;
    throw InputError(fmt::format("{} changed during the run; run again once nothing is writing it",
                                 files_[i].string()));
  }
}

Range take_rows(std::uint64_t band, Range& rest, std::uint64_t count) {
  const std::uint64_t past_boundary = (rest.begin + count) % band;
  return rest.take(count < rest.size() && past_boundary < count ? count - past_boundary : count);
}

}  // namespace kinfill::io
