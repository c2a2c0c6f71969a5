#include "io/csv/arriving_text.hpp"

#include <algorithm>

#include "io/csv/cutting.hpp"

namespace kinfill::io::csv {

std::string ArrivingText::take(std::size_t bytes) {
  std::string taken = pending_.substr(0, bytes);
  pending_.erase(0, bytes);
  if (start_.size() < kSniffedBytes) start_ += taken;
  return taken;
}

std::size_t ArrivingText::find_first_row() {
  if (start_.size() < kSniffedBytes) dialect_ = sniff(start_ + pending_, false, given_, {});
  return dialect_.first_row_at - std::min(dialect_.first_row_at, start_.size());
}

std::string ArrivingText::take_plenty(std::size_t bytes) {
  bytes = std::max(bytes, least_bytes_);
  if (pending_.size() < std::max(bytes, kSniffedBytes) + Footer::kMostBytes) return {};
  try {
    const std::size_t head = find_first_row();
    const std::size_t rows = whole_records(pending().substr(head, bytes), dialect_.separator);
    least_bytes_ = rows == 0 ? 2 * bytes : 0;
    if (rows == 0 && bytes >= kMaxRecordBytes) return take_rest();
    return take(rows == 0 ? 0 : head + rows);
  } catch (const Malformed&) {
    return take(whole_lines(pending_) > 0 ? whole_lines(pending_) : pending_.size());
  }
}

std::string ArrivingText::take_latest(std::size_t bytes) {
  // A line feed ends a line, whatever comes next.
  const std::string text = pending_.ends_with('\n') ? pending_ + ' ' : pending_;
  if (whole_lines(text) == 0) return {};
  std::size_t head = 0;
  std::string_view rows;
  try {
    head = std::min(find_first_row(), pending_.size());
    rows = std::string_view(text).substr(head);
    const std::size_t within = whole_records(rows.substr(0, bytes), dialect_.separator);
    rows = rows.substr(0, within > 0 ? within : whole_records(rows, dialect_.separator));
  } catch (const Malformed&) {
    return take(whole_lines(text));
  }
  try {
    rows.remove_suffix(
        given_.footer_lines
            ? last_lines(rows, *given_.footer_lines).size()
            : find_footer(rows, dialect_.separator, dialect_.names.size(), {}).bytes);
  } catch (const Malformed& doubt) {
    rows = {rows.data(), doubt.at};
  }
  return take(rows.empty() ? 0 : head + rows.size());
}

}  // namespace kinfill::io::csv
