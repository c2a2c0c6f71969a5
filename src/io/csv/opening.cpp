// Finding how a table's text files are laid out, and where their rows lie.

#include <fmt/format.h>

#include <algorithm>

#include "core/share_out.hpp"
#include "io/csv/csv_sheet.hpp"
#include "io/csv/cutting.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

struct CutFile {
  CutFile() = default;
  explicit CutFile(MessageReader& reader)
      : first_row_at(reader.get<std::uint64_t>()), pieces(reader.get_vector<csv::Piece>()) {}

  void save(MessageWriter& writer) const {
    writer.put(first_row_at);
    writer.put_array(pieces);
  }

  std::uint64_t first_row_at = 0;
  std::vector<csv::Piece> pieces;
};

}  // namespace

CsvSheet::CsvSheet(TableFiles files, csv::DialectOptions given, const Flags& flags)
    : parts_(std::move(files)), given_(std::move(given)) {
  flags_ = flags;
  add_files(parts_);
  const auto size_of = [](const Path& file) { return std::filesystem::file_size(file); };
  largest_file_ =
      static_cast<std::size_t>(std::ranges::max_element(files_, {}, size_of) - files_.begin());
  csv::TextFile& file = for_numbers_.open(largest_file_);
  dialect_ = sniff(file, given_);
  if (parts_.folder) {
    head_ = file.read({0, dialect_.first_row_at});
  } else {
    format_.compression = file.packing().compression;
  }
  for_numbers_.release();
  columns_.reserve(dialect_.names.size());
  for (std::string& name : std::exchange(dialect_.names, {})) columns_.push_back({std::move(name)});
}

csv::Dialect CsvSheet::sniff(csv::TextFile& file, const csv::DialectOptions& given) const {
  // A very wide table needs a longer look to show a few lines.
  std::size_t wanted = csv::kSniffedBytes;
  std::string_view head = file.read({0, wanted});
  while (head.size() == wanted && csv::count_lines(head) < 4 && wanted < csv::kMaxRecordBytes) {
    head = file.read({0, wanted *= 4});
  }
  try {
    return csv::sniff(head, head.size() < wanted, given, flags_);
  } catch (const csv::Malformed& fault) {
    csv::refuse_line(file.label(), 1 + csv::count_lines({head.data(), fault.at}), fault.what());
  }
}

/// For a file of a folder. Throws InputError unless it has the table's columns.
std::uint64_t CsvSheet::find_first_row(std::size_t number, csv::TextFile& file) const {
  const std::string_view start = file.read({0, head_.size() + 1});
  if (start.empty()) return 0;
  if (dialect_.has_header && start.starts_with(head_)) return head_.size();

  csv::DialectOptions given = given_;
  given.separator = dialect_.separator;
  given.known_names.clear();
  for (const Column& column : columns_) given.known_names.push_back(column.name);
  const csv::Dialect own = sniff(file, given);
  parts_.check_same_columns(number, own.names, largest_file_, given.known_names);
  return own.first_row_at;
}

/// Collective on `comm`.
std::vector<csv::Piece> CsvSheet::cut_file(const Collectives& comm, csv::TextFile& file,
                                           std::uint64_t first_row_at, const Tick& tick) const {
  const auto footer_in = [&](std::string_view text) -> csv::Footer {
    if (!given_.footer_lines)
      return csv::find_footer(text, dialect_.separator, columns_.size(), flags_);
    const std::string_view footer = csv::last_lines(text, *given_.footer_lines);
    if (footer.size() < text.size()) return {footer.size(), *given_.footer_lines};
    throw InputError(fmt::format("{}: {} {} leaves no rows, or is past the limit of {} KiB",
                                 file.label(), flags_.footer, *given_.footer_lines,
                                 csv::Footer::kMostBytes / 1024));
  };
  csv::Cutting cutting{file, dialect_.separator, footer_in, tick};
  if (given_.earlier) cutting.lines_left_out = given_.earlier->lines_left_out;
  return cutting.cut_from(comm, first_row_at);
}

void CsvSheet::cut_lone_file(const Collectives& comm, const Tick& tick) {
  // The root alone unpacks all of a gzip file, and tells the others where they can enter it.
  csv::TextFile& file = for_numbers_.open(0);
  csv::GzipReader* gzip = comm.size() > 1 ? file.gzip() : nullptr;
  if (gzip != nullptr && comm.is_root()) gzip->note_points();
  first_rows_at_ = {dialect_.first_row_at};
  pieces_ = cut_file(comm, file, dialect_.first_row_at, tick);
  if (gzip == nullptr) return;
  const auto points = std::make_shared<const csv::GzipReader::AccessPoints>(
      on_root(comm, [&] { return gzip->take_points(); }));
  gzip->use_points(points);
  together(comm, [&] { for_text_.open(0).gzip()->use_points(points); });
}

void CsvSheet::cut_folder(const Collectives& comm, const Tick& tick) {
  const std::vector<CutFile> files = share_out<CutFile>(comm, files_.size(), [&](std::size_t i) {
    csv::TextFile file(files_[i], parts_.label_of(i));
    CutFile cut;
    cut.first_row_at = find_first_row(i, file);
    cut.pieces = cut_file(kAlone, file, cut.first_row_at, tick);
    return cut;
  });
  for (const CutFile& file : files) {
    for (const csv::Piece& piece : file.pieces)
      pieces_.emplace_back(piece).file = first_rows_at_.size();
    first_rows_at_.push_back(file.first_row_at);
  }
}

}  // namespace kinfill::io
