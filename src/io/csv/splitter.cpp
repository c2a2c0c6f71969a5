#include "io/csv/splitter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/number.hpp"
#include "kinfill/options.hpp"

namespace kinfill::io::csv {
namespace {

[[noreturn]] void too_long(const char* start) {
  throw Malformed(start,
                  fmt::format("a field is longer than the limit of {} MiB{}", kMaxFieldBytes / kMiB,
                              *start == '"' ? "; is its closing quote missing?" : ""));
}

}  // namespace

Splitter::Splitter(char separator) : separator_(separator) {
  csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  csv_set_blk_size(&parser_, 1 << 16);
  classes_[' '] = classes_['\t'] = kBlank;
  classes_['\n'] = classes_['\r'] = classes_[static_cast<unsigned char>(separator)] = kEnd;
}

const char* Splitter::skip_blanks(const char* at, const char* end) const {
  while (at != end && (class_of(*at) == kBlank || *at == ' ')) ++at;
  return at;
}

const char* Splitter::find_end(const char* at, const char* end) const {
  while (at != end && class_of(*at) != kEnd) ++at;
  return at;
}

std::string_view Splitter::trim(std::string_view text) const {
  text = {skip_blanks(text.begin(), text.end()), text.end()};
  while (!text.empty() && (class_of(text.back()) == kBlank || text.back() == ' ')) {
    text.remove_suffix(1);
  }
  return text;
}

/// Feeds libcsv up to each character that might end the field, and returns the one that did.
const char* Splitter::read_quoted(const char* start, const char* end, std::string& text) {
  struct Result {
    std::string& text;
    bool done;
  } result{text, false};
  const auto keep = [](void* bytes, std::size_t size, void* to) {
    static_cast<Result*>(to)->text.assign(std::string_view(static_cast<const char*>(bytes), size));
    static_cast<Result*>(to)->done = true;
  };
  for (const char* at = start;;) {
    const char* stop = find_end(at, end);
    if (static_cast<std::size_t>(stop - start) > kMaxFieldBytes) too_long(start);
    const auto size = static_cast<std::size_t>(stop - at) + (stop == end ? 0 : 1);
    if (csv_parse(&parser_, at, size, keep, nullptr, &result) != size) {
      throw Malformed(start,
                      "a quoted field has text after its closing quote, or lacks that quote; "
                      "within a field, write a quote as two");
    }
    if (result.done) return stop;
    if (stop == end) break;
    at = stop + 1;
  }
  if (csv_fini(&parser_, keep, nullptr, &result) != 0) {
    throw Malformed(start, "a quoted field has no closing quote", true);
  }
  return end;
}

std::span<const Field> Splitter::next(std::string_view& rest) {
  fields_.clear();
  std::size_t quoted = 0;
  const char* at = rest.begin();
  const char* const end = rest.end();
  for (;; ++at) {
    const char* start = skip_blanks(at, end);
    if (fields_.size() == kMaxColumns) {
      throw Malformed(start, fmt::format("it has more than the limit of {} columns", kMaxColumns));
    }
    if (start != end && *start == '"') {
      if (quoted == unquoted_.size()) unquoted_.emplace_back();
      at = read_quoted(start, end, unquoted_[quoted]);
      fields_.push_back({trim({start, at}), trim(unquoted_[quoted++])});
    } else {
      at = find_end(start, end);
      if (static_cast<std::size_t>(at - start) > kMaxFieldBytes) too_long(start);
      const std::string_view text = trim({start, at});
      if (separator_ != ' ' || !text.empty()) fields_.push_back({text, text});
    }
    if (at == end || *at != separator_) break;
  }
  rest = {at, end};
  rest.remove_prefix(rest.starts_with("\r\n") ? 2 : rest.empty() ? 0 : 1);
  return fields_;
}

bool is_empty(std::span<const Field> record) {
  return std::ranges::all_of(record, [](const Field& field) { return field.text.empty(); });
}

std::uint64_t count_lines(std::string_view text) {
  std::uint64_t lines = 0;
  for (std::size_t at = text.find('\n'); at != text.npos; at = text.find('\n', at + 1)) ++lines;
  for (std::size_t at = text.find('\r'); at != text.npos; at = text.find('\r', at + 1)) {
    lines += text.substr(at).starts_with("\r\n") ? 0 : 1;
  }
  return lines;
}

void append_field(std::string& out, std::string_view text, char separator, bool quoted) {
  const auto special = [&](char c) { return c == separator || c == '"' || c == '\n' || c == '\r'; };
  if (!quoted && std::ranges::none_of(text, special)) {
    out += text;
    return;
  }
  const std::size_t start = out.size();
  out.resize(start + 2 * text.size() + 2);
  out.resize(start + csv_write(&out[start], out.size() - start, text.data(), text.size()));
}

void append_inert(std::string& out, std::string_view text, char separator) {
  const bool formula = text.size() > 1 && std::string_view("=+-@\t\r").find(text[0]) != text.npos &&
                       !parse_number(text);
  if (formula) return append_field(out, "'" + std::string(text), separator);
  append_field(out, text, separator);
}

}  // namespace kinfill::io::csv
