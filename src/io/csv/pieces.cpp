#include "io/csv/pieces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/parallel.hpp"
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

}  // namespace

void refuse_line(const std::string& label, std::uint64_t line, std::string_view what) {
  throw InputError(fmt::format("{}: line {}: {}", label, line, what));
}

std::vector<Piece> cut_pieces(TextFile& file, const std::string& label, std::size_t offset,
                              char separator,
                              const std::function<Footer(std::string_view)>& footer_in,
                              const std::function<void()>& tick) {
  std::vector<Piece> pieces;
  std::uint64_t line = 1 + count_lines(file.read({0, offset}));
  for (std::size_t wanted = kMiB;;) {
    tick();
    // Looking ahead keeps a footer within the last piece.
    const std::string_view text = file.read({offset, offset + wanted + Footer::kMostBytes});
    if (text.empty()) return pieces;
    std::size_t size = text.size();
    Footer footer;
    try {
      if (size == wanted + Footer::kMostBytes) {
        size = whole_records(text.substr(0, wanted), separator);
      } else {
        footer = footer_in(text);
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

void visit_pieces(TextFile& file, const std::string& label, std::size_t columns,
                  std::span<const Piece> pieces, Range which,
                  const std::function<void(const Passage&)>& visit) {
  constexpr std::size_t kFieldBytes = 64 * kMiB;
  const std::uint64_t most = fit_count(kFieldBytes, columns * sizeof(Field));
  while (!which.empty()) {
    const Range some =
        which.take(std::min(most, take_pieces(pieces, which, pieces_at_once() * kMiB).size()));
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
