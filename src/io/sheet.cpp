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

Range Sheet::take_text_rows(Range& rest, std::size_t columns) const {
  constexpr std::uint64_t kMostCells = 1 << 18;
  return take_rows(band_, rest,
                   std::min(fit_count(kMostCells, columns), fit_count(kMostTextBytes, row_bytes_)));
}

std::unique_ptr<TableWriter> Sheet::make_copier(const Format& /*format*/,
                                                bool /*may_stage_whole_rows*/) const {
  throw std::logic_error(label_ + " cannot be copied");
}

void Sheet::add_file(const Path& file) {
  if (!files_.empty() && std::filesystem::absolute(files_.back()) == file) return;
  files_.push_back(file);
  stamps_.push_back(change_stamp(file));
}

void Sheet::check_is_stored() const {
  constexpr std::uint64_t kMostDeclaredCells = std::uint64_t{1} << 32;
  constexpr std::uint64_t kMostCellsPerByte = 1000;  // Eight times what gzip can pack float64 to.
  const std::uint64_t cells = rows_ * columns_.size();
  if (cells <= kMostDeclaredCells) return;
  std::uint64_t bytes = 0;
  for (const Path& file : files_) bytes += std::filesystem::file_size(file);
  if (cells / kMostCellsPerByte <= bytes) return;
  throw InputError(
      fmt::format("{} declares {} rows of {} columns in only {} bytes, so nearly all were never "
                  "written; shrink the dataset to the rows that it holds",
                  label_, rows_, columns_.size(), bytes));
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
