#include "io/csv/cutting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/share_out.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io::csv {

std::size_t whole_lines(std::string_view text) {
  // The last byte may be the first half of a line end.
  const std::size_t last_end = text.substr(0, text.size() - 1).find_last_of("\r\n");
  if (last_end == std::string_view::npos) return 0;
  return last_end + (text.substr(last_end).starts_with("\r\n") ? 2 : 1);
}

std::size_t whole_records(std::string_view text, char separator) {
  const std::size_t size = whole_lines(text);
  if (size == 0 && text.find('"') == std::string_view::npos)
    Splitter(separator).next(text);  // For its limits.
  text = text.substr(0, size);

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

namespace {

/// Pieces that follow each other, with their lines counted from zero.
struct Section {
  explicit Section(std::uint64_t begin) : bytes{begin, begin} {}
  explicit Section(MessageReader& reader)
      : bytes(reader.get<Range>()),
        lines(reader.get<std::uint64_t>()),
        pieces(reader.get_vector<Piece>()) {}

  void save(MessageWriter& writer) const {
    writer.put(bytes);
    writer.put(lines);
    writer.put_array(pieces);
  }

  Range bytes;
  std::uint64_t lines = 0;
  std::vector<Piece> pieces;
};

/// Cuts from the start of a record, which is on `first_line`, up to the last record that ends
/// within `bytes`. A record of over `longest` bytes is refused.
Section cut_section(const Cutting& cutting, TextFile& file, Range bytes, std::uint64_t first_line,
                    std::size_t longest) {
  Section section(bytes.begin);
  std::uint64_t& offset = section.bytes.end;
  for (std::size_t wanted = kMiB; offset < bytes.end;) {
    cutting.tick();
    const bool is_last = wanted >= bytes.end - offset;
    wanted = std::min(wanted, bytes.end - offset);
    // Looking ahead keeps a footer within the file's last piece.
    const std::string_view text = file.read({offset, offset + wanted + Footer::kMostBytes});
    if (text.empty()) break;
    const std::uint64_t line = first_line + section.lines;
    std::size_t size = text.size();
    Footer footer;
    try {
      if (size == wanted + Footer::kMostBytes) {
        size = whole_records(text.substr(0, wanted), cutting.separator);
      } else {
        footer = cutting.footer_in(text);
      }
    } catch (const Malformed& fault) {
      refuse_line(file.label(), line + count_lines({text.data(), fault.at}), fault.what());
    }
    if (size == 0 && wanted >= longest) {
      refuse_line(file.label(), line,
                  fmt::format("it is longer than the limit of {} MiB", longest / kMiB));
    }
    if (size > 0) {
      section.pieces.push_back({{offset, offset + size}, section.lines, {}, footer});
      section.lines += count_lines(text.substr(0, size));
      offset += size;
    }
    if (is_last) break;
    wanted = size == 0 ? 2 * wanted : kMiB;
  }
  return section;
}

/// Cuts from the last line end before `bytes`, or from its start if that `starts_record`. If there
/// is any trouble, it returns no pieces: the guess may be wrong, and the root will find out.
Section guess_section(const Cutting& cutting, Range bytes, bool starts_record) {
  try {
    TextFile file(cutting.file.path(), cutting.file.label());
    if (!starts_record) {
      const Range before{bytes.begin - std::min(bytes.begin, kMiB), bytes.begin};
      bytes.begin = before.begin + whole_lines(file.read(before));
    }
    return cut_section(cutting, file, bytes, 0, kMiB);  // Threads have no room for longer.
  } catch (const InputError&) {
    return Section(0);
  }
}

}  // namespace

std::vector<Piece> Cutting::cut_from(const Collectives& comm, std::uint64_t offset) const {
  const std::uint64_t size = together(comm, [&] {
    return file.is_plain() ? std::uint64_t{std::filesystem::file_size(file.path())} : 0;
  });
  const std::size_t count = fit_count(size - std::min(size, offset), section_bytes);
  const auto bytes_of = [&](std::size_t i) {
    const std::uint64_t begin = offset + i * section_bytes;
    return Range{begin,
                 i + 1 < count ? begin + section_bytes : std::numeric_limits<std::uint64_t>::max()};
  };
  std::vector<Section> sections = share_out<Section>(comm, count, [&](std::size_t i) {
    return count == 1 ? Section(0) : guess_section(*this, bytes_of(i), i == 0);
  });

  return on_root(comm, [&] {
    std::vector<Piece> pieces;
    std::uint64_t end = offset;
    std::uint64_t line = 1 + lines_left_out + count_lines(file.read({0, offset}));
    for (std::size_t i = 0; i < count; ++i) {
      Section& section = sections[i];
      if (section.pieces.empty() || section.bytes.begin != end)
        section = cut_section(*this, file, {end, bytes_of(i).end}, line, kMaxRecordBytes);
      for (const Piece& piece : section.pieces) pieces.emplace_back(piece).first_line += line;
      end = section.bytes.end;
      line += section.lines;
    }
    return pieces;
  });
}

}  // namespace kinfill::io::csv
