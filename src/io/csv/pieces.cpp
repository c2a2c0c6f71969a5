#include "io/csv/pieces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/parallel.hpp"
#include "io/number.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io::csv {
namespace {

/// The length of the records at the start of `text` that surely end within it.
std::size_t whole_records(std::string_view text, char separator) {
  // The last byte may be the first half of a line end.
  const std::size_t last_end = text.substr(0, text.size() - 1).find_last_of("\r\n");
  if (last_end == std::string_view::npos) {
    std::string_view rest = text;
    if (text.find('"') == std::string_view::npos)
      Splitter(separator).next(rest);  // For its limits.
    return 0;
  }
  text = text.substr(0, last_end + (text.substr(last_end).starts_with("\r\n") ? 2 : 1));

  // Only a record with a quote in it can go on past a line end.
  Splitter splitter(separator);
  std::string_view rest = text;
  for (std::size_t quote = 0; (quote = rest.find('"')) != std::string_view::npos;) {
    rest.remove_prefix(rest.find_last_of("\r\n", quote) + 1);
    try {
      splitter.next(rest);
    } catch (const Malformed& fault) {
      if (!fault.may_be_cut_short) throw;
      return text.size() - rest.size();
    }
  }
  return text.size();
}

/// The last records, if each starts with a word for a summary that no record before them does.
Piece::Footer find_footer(std::string_view text, char separator) {
  constexpr std::array<std::string_view, 10> kWords{"total",   "totals",  "grand total", "sum",
                                                    "average", "mean",    "source",      "note",
                                                    "notes",   "subtotal"};
  Splitter splitter(separator);
  std::array<bool, kWords.size()> seen{};
  Piece::Footer footer;
  while (!text.empty()) {
    const std::size_t left = text.size();
    const auto fields = splitter.next(text);
    if (is_empty(fields)) continue;
    const std::string_view label = fields.front().text.substr(0, fields.front().text.find(':'));
    const auto* word =
        std::ranges::find_if(kWords, [&](auto each) { return equal_but_for_case(label, each); });
    if (word == kWords.end() ||
        std::exchange(seen.at(static_cast<std::size_t>(word - kWords.begin())), true)) {
      footer = {};
    } else {
      footer = {std::max(footer.bytes, left), footer.lines + 1};
    }
  }
  return footer;
}

}  // namespace

void refuse_line(const std::string& label, std::uint64_t line, std::string_view what) {
  throw InputError(fmt::format("{}: line {}: {}", label, line, what));
}

std::vector<Piece> cut_pieces(TextFile& file, const std::string& label, std::size_t offset,
                              char separator, const std::function<void()>& tick) {
  std::vector<Piece> pieces;
  std::uint64_t line = 1 + count_lines(file.read({0, offset}));
  for (std::size_t wanted = kMiB;;) {
    tick();
    const std::string_view text = file.read({offset, offset + wanted});
    if (text.empty()) return pieces;
    std::size_t size = text.size();
    Piece::Footer footer;
    try {
      if (size == wanted) {
        size = whole_records(text, separator);
      } else {
        footer = find_footer(text, separator);
      }

    } catch (const Malformed& fault) {
      refuse_line(label, line + count_lines({text.data(), fault.at}), fault.what());
    }
    if (size == 0 && wanted >= kMaxRecordBytes) {
      refuse_line(label, line,
                  fmt::format("it is longer than the limit of {} MiB", kMaxRecordBytes / kMiB));
    }
    wanted = size == 0 ? 2 * wanted : kMiB;
    if (size == 0) continue;
    pieces.push_back({{offset, offset + size}, line, {}, footer});
    offset += size;
    line += count_lines(text.substr(0, size));
  }
}

std::size_t pieces_at_once() { return std::min<std::size_t>(4 * thread_count(), 32); }

Range take_pieces(std::span<const Piece> pieces, Range which, std::uint64_t bytes) {
  Range taken{which.begin, which.begin + 1};
  while (taken.end < which.end &&
         pieces[taken.end].bytes.end - pieces[taken.begin].bytes.begin <= bytes)
    ++taken.end;
  return taken;
}

void visit_pieces(TextFile& file, const std::string& label, std::span<const Piece> pieces,
                  Range which, const std::function<void(const Passage&)>& visit) {
  while (!which.empty()) {
    const Range some = which.take(take_pieces(pieces, which, pieces_at_once() * kMiB).size());
    const Range bytes{pieces[some.begin].bytes.begin, pieces[some.end - 1].bytes.end};
    const std::string_view text = file.read(bytes);
    if (text.size() != bytes.size()) throw InputError(label + " changed during the run");

    std::vector<std::optional<Malformed>> faults(some.size());
    parallel_pieces(some.size(), 1, [&](Range one) {
      const Piece& piece = pieces[some.begin + one.begin];
      try {
        visit({some.begin + one.begin, piece,
               text.substr(piece.bytes.begin - bytes.begin, piece.bytes.size())});
      } catch (const Malformed& fault) {
        faults[one.begin] = fault;
      }
    });
    for (const std::optional<Malformed>& fault : faults) {
      if (!fault) continue;
      refuse_line(label, pieces[some.begin].first_line + count_lines({text.data(), fault->at}),
                  fault->what());
    }
  }
}

}  // namespace kinfill::io::csv
