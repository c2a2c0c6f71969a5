#include "io/csv/pieces.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/parallel.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io::csv {
namespace {

std::string line_fault(const std::string& label, std::uint64_t line, std::string_view what) {
  return fmt::format("{}: line {}: {}", label, line, what);
}

}  // namespace

void refuse_line(const std::string& label, std::uint64_t line, std::string_view what) {
  throw InputError(line_fault(label, line, what));
}

std::size_t pieces_at_once() { return std::min<std::size_t>(4 * thread_count(), 32); }

Range take_pieces(std::span<const Piece> pieces, Range which, std::uint64_t bytes) {
  Range taken{which.begin, which.begin + 1};
  for (std::uint64_t sum = pieces[taken.begin].bytes.size();
       taken.end < which.end && (sum += pieces[taken.end].bytes.size()) <= bytes;)
    ++taken.end;
  return taken;
}

TextFile& PieceReader::open(std::size_t file) {
  if (!open_ || open_file_ != file) open_.emplace(files_.paths[file], files_.label_of(file));
  open_file_ = file;
  return *open_;
}

void PieceReader::release() {
  if (open_) open_->release();
}

void PieceReader::visit(std::size_t columns, std::span<const Piece> pieces, Range which,
                        const std::function<void(const Passage&)>& visit) {
  constexpr std::size_t kFieldBytes = 64 * kMiB;
  const std::uint64_t most = fit_count(kFieldBytes, columns * sizeof(Field));
  const auto read = [](TextFile& file, Range bytes) {
    const std::string_view text = file.read(bytes);
    if (text.size() != bytes.size()) throw InputError(file.label() + " changed during the run");
    return text;
  };
  while (!which.empty()) {
    // The first file's pieces are read at once. A later file is read by the thread that takes it,
    // if it is only one piece, and else waits.
    const Range fit = take_pieces(pieces, which, pieces_at_once() * kMiB).take(most);
    const Piece& first = pieces[fit.begin];
    Range bytes = first.bytes;
    std::size_t end = fit.begin;
    for (; end < fit.end && pieces[end].file == first.file; ++end)
      bytes.end = pieces[end].bytes.end;
    while (end < fit.end && (end + 1 == pieces.size() || pieces[end + 1].file != pieces[end].file))
      ++end;
    const Range some = which.take(end - fit.begin);
    const std::string_view shared = read(open(first.file), bytes);

    std::vector<std::string> faults(some.size());
    parallel_pieces(some.size(), 1, [&](Range one) {
      const std::size_t number = some.begin + one.begin;
      const Piece& piece = pieces[number];
      PieceReader own(files_);
      const Passage passage{number, piece,
                            piece.file == first.file
                                ? shared.substr(piece.bytes.begin - bytes.begin, piece.bytes.size())
                                : read(own.open(piece.file), piece.bytes)};
      try {
        visit(passage);
      } catch (const Malformed& fault) {
        faults[one.begin] =
            line_fault(files_.label_of(piece.file), passage.line_at(fault.at), fault.what());
      }
    });
    for (const std::string& fault : faults) {
      if (!fault.empty()) throw InputError(fault);
    }
  }
}

}  // namespace kinfill::io::csv
