#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/range.hpp"

namespace kinfill::io::csv {

inline constexpr std::size_t kMaxFieldBytes = 4 * kMiB;
inline constexpr std::size_t kMaxRecordBytes = 64 * kMiB;

struct Field {
  std::string_view raw;   ///< Where it lies, with its quotes but not the spaces around it.
  std::string_view text;  ///< What it says.

  [[nodiscard]] bool quoted() const { return raw.starts_with('"'); }
};

/// Text that cannot be split.
class Malformed : public std::runtime_error {
 public:
  Malformed(const char* where, const std::string& what, bool cut_short = false)
      : std::runtime_error(what), at(where), may_be_cut_short(cut_short) {}

  const char* at;
  bool may_be_cut_short;  ///< More text could mend it.
};

/// Splits records into fields, and keeps where each lies so that a copy can leave it as it is.
/// A space as the separator stands for any run of blanks.
class Splitter {
 public:
  explicit Splitter(char separator);

  /// Removes a record and its line end from `rest`. The fields are valid until the next call.
  std::span<const Field> next(std::string_view& rest);

 private:
  enum Class : std::uint8_t { kOrdinary, kBlank, kEnd };

  [[nodiscard]] Class class_of(char c) const { return classes_[static_cast<unsigned char>(c)]; }
  [[nodiscard]] const char* skip_blanks(const char* at, const char* end) const;
  [[nodiscard]] const char* find_end(const char* at, const char* end) const;
  [[nodiscard]] std::string_view trim(std::string_view text) const;
  const char* read_quoted(const char* start, const char* end, std::string& text) const;

  char separator_;
  std::array<Class, 256> classes_{};
  std::vector<Field> fields_;
  std::deque<std::string> unquoted_;
};

/// Whether a record has nothing but separators.
[[nodiscard]] bool is_empty(std::span<const Field> record);

/// Line ends of any of the three kinds.
[[nodiscard]] std::uint64_t count_lines(std::string_view text);

/// Adds a field, in quotes if it needs them or if `quoted` is set.
void append_field(std::string& out, std::string_view text, char separator, bool quoted = false);

/// The same, with an apostrophe before any text that a spreadsheet would run as a formula.
void append_inert(std::string& out, std::string_view text, char separator);

}  // namespace kinfill::io::csv
