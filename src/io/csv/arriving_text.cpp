#include "io/csv/arriving_text.hpp"

#include <algorithm>

#include "io/csv/cutting.hpp"
#include "io/number.hpp"

namespace kinfill::io::csv {

std::string ArrivingText::take(std::size_t bytes, std::size_t head) {
  std::string taken = pending_.substr(0, bytes);
  pending_.erase(0, bytes);
  if (first_.size() < kSniffedBytes) first_ += taken;
  latest_.append(taken, head);
  if (latest_.size() > 2 * Footer::kMostBytes) {
    const std::string_view old(latest_.data(), latest_.size() - Footer::kMostBytes);
    latest_.erase(0, whole_records(old, dialect_.separator));
  }
  return taken;
}

std::size_t ArrivingText::find_first_row() {
  if (first_.size() < kSniffedBytes) dialect_ = sniff(first_ + pending_, false, given_, {});
  return dialect_.first_row_at - std::min(dialect_.first_row_at, first_.size());
}

std::string ArrivingText::take_far_from_end(std::size_t bytes) {
  bytes = std::max(bytes, least_bytes_);
  if (pending_.size() < std::max(bytes, kSniffedBytes) + Footer::kMostBytes) return {};
  try {
    const std::size_t head = find_first_row();
    const std::size_t rows =
        whole_records(std::string_view(pending_).substr(head, bytes), dialect_.separator);
    least_bytes_ = rows == 0 ? 2 * bytes : 0;
    if (rows > 0) return take(head + rows, head);
    return bytes >= kMaxRecordBytes ? take_rest() : "";
  } catch (const Malformed&) {
    const std::size_t size = whole_lines(pending_);
    return size > 0 ? take(size, size) : take_rest();
  }
}

std::string ArrivingText::take_up_to_end(std::size_t bytes) {
  constexpr std::uint64_t kMostLinesAbove = 8;  // That are waited out, in the hope of a header.
  // A line feed ends a line, whatever comes next.
  const std::string text = pending_.ends_with('\n') ? pending_ + ' ' : pending_;
  const std::size_t lines = whole_lines(text);
  if (lines == 0) return {};
  const bool may_wait = first_.empty() && count_lines(text) <= kMostLinesAbove;
  try {
    const std::size_t head = std::min(find_first_row(), pending_.size());
    std::string_view rows = std::string_view(text).substr(head);
    rows = rows.substr(0, whole_records(rows, dialect_.separator));
    if (may_wait && !is_under_way(rows)) return {};
    rows.remove_suffix(std::min(doubtful_bytes(rows), rows.size()));
    if (rows.empty()) return {};
    const std::size_t some =
        rows.size() > bytes ? whole_records(rows.substr(0, bytes), dialect_.separator) : 0;
    return take(head + (some > 0 ? some : rows.size()), head);
  } catch (const Malformed&) {
    return may_wait ? "" : take(lines, lines);
  }
}

bool ArrivingText::is_under_way(std::string_view rows) const {
  if (!dialect_.has_header && !std::ranges::all_of(given_.known_names, &std::string::empty))
    return false;
  for (Splitter splitter(dialect_.separator); !rows.empty();) {
    for (const Field& field : splitter.next(rows)) {
      if (parse_number(field.text) || parse_number(field.text, ',')) return true;
    }
  }
  return false;
}

std::size_t ArrivingText::doubtful_bytes(std::string_view rows) const {
  if (given_.footer_lines) return last_lines(rows, *given_.footer_lines).size();
  const std::string text = latest_ + std::string(rows);
  try {
    return std::max(find_footer(text, dialect_.separator, dialect_.names.size(), {}).bytes,
                    std::uint64_t{last_statistics(text, dialect_.separator).size()});
  } catch (const Malformed& doubt) {
    return static_cast<std::size_t>(text.data() + text.size() - doubt.at);
  }
}

std::optional<std::uint64_t> ArrivingText::footer_lines() const {
  if (given_.footer_lines || latest_.empty()) return given_.footer_lines;
  try {
    const std::uint64_t bytes =
        find_footer(latest_ + pending_, dialect_.separator, dialect_.names.size(), {}).bytes;
    return lines_in(
        std::string_view(pending_).substr(pending_.size() - std::min(bytes, pending_.size())));
  } catch (const Malformed&) {
    return {};
  }
}

}  // namespace kinfill::io::csv
