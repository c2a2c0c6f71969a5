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

void Sheet::check_readable(std::size_t column, const Sheet* other) const {
  if (!columns_[column].mixed || !objection_to(column).is_unreadable) return;
  std::string text = objection_to(column).finding;
  if (other != nullptr) {
    const auto doubt = std::ranges::find_if(
        other->objections_, [](const auto& each) { return each.second.is_unreadable; });
    if (doubt != other->objections_.end()) text += "\n" + doubt->second.finding;
  }
  throw InputError(text);
}

void Sheet::check_decimals_beside(const Sheet& other) const {
  if (!decimals_.assumes_point || !other.decimals_.has_commas) return;
  throw InputError(
      fmt::format("{0} has decimal commas, so numbers such as 1.234 in {1} may have decimals or "
                  "thousands; add {2} comma or {2} point",
                  other.label_, label_, flags_.decimal));
}

void Sheet::read_limits(RowNumber /*first*/, ColumnNumbers /*columns*/, TableSpan block) const {
  std::ranges::fill(block.cells(), kGap);
}

std::string Sheet::place_of(RowNumber row) const { return fmt::format("row {}", row); }

Range Sheet::take_text_rows(Range& rest, std::size_t columns) const {
  constexpr std::uint64_t kMostCells = 1 << 18;
  return take_rows(band_, rest,
                   std::min(fit_count(kMostCells, columns), fit_count(kMostTextBytes, row_bytes_)));
}

std::vector<std::uint64_t> Sheet::count_gaps(const Collectives& comm, ColumnNumbers columns,
                                             const Tick& tick) const {
  std::vector<std::uint64_t> gaps(columns.size());
  if (columns.empty()) return gaps;
  for (const bool of_numbers : {true, false}) {
    std::vector<std::uint32_t> chosen;
    std::vector<std::uint64_t*> counts;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if ((columns_[columns[i]].kind == Kind::number) != of_numbers) continue;
      chosen.push_back(columns[i]);
      counts.push_back(&gaps[i]);
    }
    const auto count = [&](const auto& cells, const auto& is_missing) {
      for (auto cell = cells.begin(); cell != cells.end();) {
        for (std::uint64_t* total : counts) *total += std::invoke(is_missing, *cell++) ? 1 : 0;
      }
    };
    together(comm, [&] {
      Range rest = Range{0, chosen.empty() ? 0 : rows_}.part(comm.rank(), comm.size());
      const std::uint64_t at_once = fit_count(kMostTextBytes, chosen.size() * sizeof(double));
      Table buffer(of_numbers ? std::min(at_once, rest.size()) : 0, chosen.size());
      for (; !rest.empty(); tick()) {
        if (of_numbers) {
          const Range some = take_rows(band_, rest, at_once);
          read(some.begin, chosen, buffer.span().slice(0, some.size()));
          count(buffer.view().slice(0, some.size()).cells(), is_gap);
        } else {
          count(read_text(take_text_rows(rest, chosen.size()), chosen, Wording::levels),
                &std::string::empty);
        }
      }
    });
  }
  comm.sum_words(gaps);
  return gaps;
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

void Sheet::add_files(const TableFiles& files) {
  label_ = files.label;
  folder_ = files.folder;
  for (const Path& file : files.paths) add_file(file);
  if (const std::size_t count = files.passed_over.size(); count > 0) {
    remarks_.push_back(fmt::format("Passed over: {}{}", files.passed_over.front().string(),
                                   count > 1 ? fmt::format(", and {} more", count - 1) : ""));
  }
}

void Sheet::describe_as(const Sheet& other) {
  label_ = other.label_;
  format_ = other.format_;
  flags_ = other.flags_;
  files_ = other.files_;
  file_ends_ = other.file_ends_;
  columns_ = other.columns_;
  rows_ = other.rows_;
  band_ = other.band_;
  decoded_bytes_ = other.decoded_bytes_;
  row_bytes_ = other.row_bytes_;
  empty_lines_ = other.empty_lines_;
  remarks_ = other.remarks_;
  hints_ = other.hints_;
  objections_ = other.objections_;
  decimals_ = other.decimals_;
  folder_ = other.folder_;
  stamps_ = other.stamps_;
}

std::size_t Sheet::file_with(RowNumber row) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(file_ends_, row) - file_ends_.begin());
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

void Sheet::check_unchanged() const { check_stamps({0, stamps_.size()}); }

void Sheet::check_unchanged(Range rows) const {
  if (!rows.empty()) check_stamps({file_with(rows.begin), file_with(rows.end - 1) + 1});
}

void Sheet::check_stamps(Range files) const {
  for (std::size_t i = files.begin; i < files.end; ++i) {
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
