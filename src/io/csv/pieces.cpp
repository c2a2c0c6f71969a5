#include "io/csv/pieces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/parallel.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io::csv {

void refuse_line(const std::string& label, std::uint64_t line, std::string_view what) {
  throw InputError(fmt::format("{}: line {}: {}", label, line, what));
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
