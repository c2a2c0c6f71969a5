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

/// Puts what the quoted field at `start` says in `text`, and returns the character that ends it.
const char* Splitter::read_quoted(const char* start, const char* end, std::string& text) const {
  text.clear();
  const char* at = start + 1;
  for (;; ++at) {
    const char* quote = std::find(at, end, '"');
    if (static_cast<std::size_t>(quote - start) > kMaxFieldBytes) too_long(start);
    if (quote == end) throw Malformed(start, "a quoted field has no closing quote", true);
    text.append(at, quote);
    at = quote + 1;
    if (at == end || *at != '"') break;
    text += '"';
  }
  while (at != end && class_of(*at) == kBlank) ++at;
  if (at == end || class_of(*at) == kEnd) return at;
  throw Malformed(start,
                  "a quoted field has text after its closing quote, or lacks that quote; "
                  "within a field, write a quote as two");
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
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

void append_inert(std::string& out, std::string_view text, char separator) {
  const bool formula = text.size() > 1 && std::string_view("=+-@\t\r").find(text[0]) != text.npos &&
                       !parse_number(text);
  if (formula) return append_field(out, std::string(1, '\'').append(text), separator);
  append_field(out, text, separator);
}

}  // namespace kinfill::io::csv
