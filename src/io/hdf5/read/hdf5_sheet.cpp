#include "io/hdf5/read/hdf5_sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "core/parallel.hpp"
#include "io/hdf5/read/find_table.hpp"
#include "io/number.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

/// Calls `visit(row)` for each of `rows` that the part's mask hides.
template <class Visit>
void for_each_masked(const Layout::Part& part, Range rows, const Visit& visit) {
  if (!part.mask) return;
  Elements mask(*part.mask, rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (*mask.at(i) != std::byte{0}) visit(rows.begin + i);
  }
}

/// The cells of text that is kept end to end.
std::vector<std::string> read_joined(const Layout::Part& part, const CellType& type, Range rows) {
  Elements starts(part.dataset, {rows.begin, rows.end + 1});
  std::vector<double> edges;
  for (std::size_t i = 0; i <= rows.size(); ++i) edges.push_back(type.load(starts.at(i)));
  const Dataset& characters = part.characters.value();
  if (!std::ranges::is_sorted(edges) ||
      !(edges.front() >= 0 && edges.back() <= static_cast<double>(characters.rows()))) {
    throw InputError(
        fmt::format("{}:{} is damaged", part.dataset.file().string(), part.dataset.path()));
  }
  const auto edge = [&](std::size_t i) { return static_cast<std::uint64_t>(edges[i]); };
  Elements all(characters, {edge(0), edge(rows.size())});
  std::vector<std::string> texts(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (edge(i + 1) > edge(i))
      texts[i].assign(reinterpret_cast<const char*>(all.at(edge(i) - edge(0))),
                      edge(i + 1) - edge(i));
  }
  return texts;
}

/// HDF5 locks a file for as long as it has it open for writing, and until then may hold back any
/// part of it.
void check_not_being_written(const Path& file) {
  if (!is_locked(file)) return;
  throw InputError(fmt::format(
      "another program has {} open for writing, so it may be unfinished; close it there, and run "
      "again",
      file.string()));
}

}  // namespace

h5::Id open_hdf5(const Path& file) {
  check_not_being_written(file);
  try {
    return h5::open_file(file);
  } catch (const h5::Error& error) {
    throw InputError(fmt::format("{} is damaged or unfinished: {}", file.string(), error.what()));
  }
}

Hdf5Sheet::Hdf5Sheet(const Path& file, const std::string& dataset, const Flags& flags) {
  flags_ = flags;
  format_.container = Container::hdf5;
  add_file(file);
  const h5::Id opened = open_hdf5(file);
  label_ = file.string();
  try {
    const std::string path = find_table(opened, dataset, flags.dataset);
    label_ += ":" + path;
    layout_ = lay_out(opened, path, flags);
  } catch (const h5::Error& error) {
    throw InputError(fmt::format("cannot read {}: {}", label_, error.what()));
  }
  rows_ = layout_.rows;
  columns_ = std::move(layout_.columns);
  remarks_ = std::move(layout_.remarks);
  for (const Path& source : layout_.files) {
    add_file(source);
    check_not_being_written(source);
  }
  constexpr std::uint64_t kMaxCells = std::uint64_t{1} << 59;  // Byte offsets must not overflow.
  if (rows_ > kMaxCells / std::max<std::size_t>(1, columns_.size())) {
    throw InputError(fmt::format("{} declares {} rows, more than any file holds", label_, rows_));
  }
  std::uint64_t text_bytes = 0;
  for (const Layout::Part& part : layout_.parts) {
    const Dataset& each = part.dataset;
    row_bytes_ += each.row_bytes() + (part.characters ? part.characters->rows() / (rows_ + 1) : 0);
    text_bytes = std::max(text_bytes, each.text_bytes_per_row());
    band_ = std::max(band_, each.band());
    if (each.chunk())
      decoded_bytes_ = std::max<std::uint64_t>(
          decoded_bytes_, each.band() * (*each.chunk())[1] * each.element_size());
  }
  row_bytes_ += text_bytes;
}

void Hdf5Sheet::settle(const Collectives& /*comm*/, Markers markers, const Tick& /*tick*/) {
  markers_ = std::move(markers);
  if (layout_.parts.size() != 1 || layout_.codecs.size() != 1) return;
  const Dataset& dataset = layout_.parts.front().dataset;
  if (dataset.is_matrix() && !dataset.is_turned() && dataset.columns() == columns_.size() &&
      layout_.codecs.front().is_plain_float() && markers_.values.empty() &&
      std::ranges::is_sorted(layout_.fields, {}, &Layout::Field::element)) {
    plain_matrix_ = &dataset;
  }
}

void Hdf5Sheet::visit_parts(
    Range rows, ColumnNumbers columns,
    const std::function<void(const Layout::Part&, const Wanted&, Range, Elements&)>& visit) const {
  std::map<const Layout::Part*, Wanted> by_part;
  for (std::size_t j = 0; j < columns.size(); ++j)
    by_part[layout_.fields[columns[j]].part].emplace_back(columns[j], j);
  by_part.erase(nullptr);
  for (const auto& [part, wanted] : by_part) {
    for (Range rest = rows; !rest.empty();) {
      const Range some = take_rows(part->dataset.band(), rest, part->dataset.rows_at_once());
      Elements elements(part->dataset, some);
      visit(*part, wanted, some, elements);
    }
  }
  check_unchanged();
}

double Hdf5Sheet::load(std::uint32_t column, const std::byte* cell) const {
  const Codec& codec = *layout_.fields[column].codec;
  const double number = codec.load(cell);
  if (markers_.by_column[column] == 0) return number;
  for (const std::size_t marker : markers_.in(column)) {
    const auto& [text, value] = markers_.values[marker];
    if (codec.as_stored(value) != number) continue;
    // Beyond 2^53, many integers are the same double.
    if (!codec.is_plain_integer() || !is_beyond_doubles(text) || codec.load_text(cell) == text)
      return kGap;
  }
  return number;
}

void Hdf5Sheet::read(RowNumber first, ColumnNumbers columns, TableSpan block) const {
  if (plain_matrix_ != nullptr && plain_matrix_->offset() && columns.size() == columns_.size() &&
      std::ranges::is_sorted(columns)) {
    return read_plain(first, block);
  }
  visit_parts(
      {first, first + block.rows}, columns,
      [&](const Layout::Part& part, const Wanted& wanted, Range rows, Elements& elements) {
        parallel_for(rows.size(), wanted.size(), [&](std::size_t i) {
          const auto cells = block[rows.begin + i - first];
          for (const auto& [column, j] : wanted) {
            const Layout::Field& field = layout_.fields[column];
            const std::byte* cell =
                elements.at(elements.position(rows.begin + i, field.element)) + field.offset;
            cells[j] = load(column, cell);
            if (is_gap(cells[j]) && field.codec->is_out_of_range(cell)) ++out_of_range_;
          }
        });
        for_each_masked(part, rows,
                        [&](RowNumber row) { block[row - first][wanted.front().second] = kGap; });
      });
}

/// Unlike the library, this can use every thread, and needs no copy.
void Hdf5Sheet::read_plain(RowNumber first, TableSpan block) const {
  const CellType type = layout_.codecs.front().number.value();
  const std::uint64_t row_bytes = plain_matrix_->row_bytes();
  try {
    const File file(h5::file_of(plain_matrix_->id()), File::Mode::read);
    parallel_pieces(
        block.rows, fit_count(2 * kMiB, block.columns * sizeof(double)), [&](Range rows) {
          const auto cells = block.slice(rows.begin, rows.size()).cells();
          file.read(plain_matrix_->offset().value_or(0) + (first + rows.begin) * row_bytes,
                    std::as_writable_bytes(cells).first(rows.size() * row_bytes));
          type.decode_in_place(cells);
        });
  } catch (const std::system_error& error) {
    throw InputError(error.what());
  }
  check_unchanged();
}

std::vector<std::string> Hdf5Sheet::read_text(Range rows, ColumnNumbers columns,
                                              Wording wording) const {
  std::vector<std::string> texts(rows.size() * columns.size());
  const auto text_at = [&](RowNumber row, std::size_t j) -> std::string& {
    return texts[(row - rows.begin) * columns.size() + j];
  };
  visit_parts(rows, columns,
              [&](const Layout::Part& part, const Wanted& wanted, Range some, Elements& elements) {
                for (const auto& [column, j] : wanted) {
                  const Layout::Field& field = layout_.fields[column];
                  const Codec& codec = *field.codec;
                  const auto joined = part.characters
                                          ? read_joined(part, codec.number.value(), some)
                                          : std::vector<std::string>{};
                  for (RowNumber row = some.begin; row < some.end; ++row) {
                    const std::byte* cell =
                        elements.at(elements.position(row, field.element)) + field.offset;
                    std::string& text = text_at(row, j) =
                        part.characters ? joined[row - some.begin] : codec.load_text(cell);
                    const bool marked = codec.kind() == Kind::number
                                            ? is_gap(load(column, cell))
                                            : wording == Wording::levels &&
                                                  (text == "NA" || markers_.match(column, text));
                    if (marked) text.clear();
                    if (codec.is_out_of_range(cell)) ++out_of_range_;
                  }
                }
                for_each_masked(part, some, [&](RowNumber row) {
                  text_at(row, wanted.front().second).clear();
                });
              });
  return texts;
}

}  // namespace kinfill::io
