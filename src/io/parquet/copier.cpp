#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <deque>
#include <mutex>

#include "core/parallel.hpp"
#include "io/parquet/parquet_sheet.hpp"
#include "io/parquet/row_groups.hpp"
#include "io/table_writer.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io::pq {

struct Fill {
  std::uint64_t row;  ///< In its row group.
  double value;
};

namespace {

/// For each target, its fills among some rows.
std::vector<std::vector<Fill>> gather_fills(const Fills& fills, Range rows) {
  std::vector<std::vector<Fill>> found(fills.targets.size());
  if (std::ranges::none_of(fills.targets, &Fills::Target::has_gaps)) return found;
  std::mutex adding;
  std::vector<std::vector<double>> blocks(thread_count());
  parallel_pieces(rows.size(), fit_count(kMiB / 4, found.size() * sizeof(double)), [&](Range some) {
    std::vector<double>& block = blocks[thread_number()];
    block.resize(some.size() * found.size());
    fills.read_into(rows.begin + some.begin, {block.data(), some.size(), found.size()});
    if (kinfill::count_gaps(block) == block.size()) return;
    std::vector<std::size_t> places;
    for (std::size_t at = 0; at < block.size(); ++at) {
      if (!is_gap(block[at])) places.push_back(at);
    }
    const std::scoped_lock lock(adding);
    for (const std::size_t at : places)
      found[at % found.size()].push_back({some.begin + at / found.size(), block[at]});
  });
  parallel_for(found.size(), rows.size(),
               [&](std::size_t j) { std::ranges::sort(found[j], {}, &Fill::row); });
  return found;
}

/// A cell with these bytes, which it may point to.
template <class Cell>
Cell cell_from(const std::string& bytes) {
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  if constexpr (std::is_same_v<Cell, parquet::ByteArray>) {
    return {static_cast<std::uint32_t>(bytes.size()), data};
  } else if constexpr (std::is_same_v<Cell, parquet::FLBA>) {
    return Cell(data);
  } else {
    Cell cell;
    std::memcpy(&cell, data, sizeof cell);
    return cell;
  }
}

bool is_by_dictionary(parquet::Encoding::type encoding) {
  return encoding == parquet::Encoding::RLE_DICTIONARY ||
         encoding == parquet::Encoding::PLAIN_DICTIONARY;
}

/// Writers give up on a dictionary that grows too large. To build it again would only take time.
bool has_outgrown_dictionary(const parquet::ColumnChunkMetaData& chunk) {
  std::int64_t balance = 0;  // The pages without it, less those with it.
  for (const parquet::PageEncodingStats& pages : chunk.encoding_stats()) {
    if (pages.page_type != parquet::PageType::DICTIONARY_PAGE)
      balance += is_by_dictionary(pages.encoding) ? -pages.count : pages.count;
  }
  return balance > 0 && chunk.type() != parquet::Type::BYTE_ARRAY;
}

parquet::WriterProperties::Builder settings_like(const parquet::ColumnChunkMetaData& chunk,
                                                 parquet::ParquetVersion::type version) {
  using parquet::Encoding;
  parquet::WriterProperties::Builder settings;
  settings.version(version)->compression(chunk.compression())->disable_dictionary();
  for (const Encoding::type encoding : chunk.encodings()) {
    if (is_by_dictionary(encoding) && !has_outgrown_dictionary(chunk)) settings.enable_dictionary();
    if (encoding == Encoding::BYTE_STREAM_SPLIT || encoding == Encoding::DELTA_BINARY_PACKED ||
        encoding == Encoding::DELTA_LENGTH_BYTE_ARRAY || encoding == Encoding::DELTA_BYTE_ARRAY)
      settings.encoding(encoding);
  }
  return settings;
}

/// Turns one column's fills into the bytes of its cells in one chunk.
struct FillEncoder {
  /// Throws InputError if the column cannot hold it.
  std::string bytes_for(double fill) {
    const std::string* level = fills.targets[target].levels ? &fills.level(target, fill) : nullptr;
    auto bytes = level != nullptr ? field().type.encode(*level) : field().type.encode(fill);
    if (bytes && admit(*bytes)) return *std::move(bytes);
    throw InputError(fmt::format(
        "{}: the type of column {} cannot hold the fill {}; give it a wider one, or write to a CSV "
        "file",
        source.label, cite(field().name), level != nullptr ? cite(*level) : format_number(fill)));
  }

  /// A category takes a new level only if it has no order, and a code to spare.
  bool admit(const std::string& level) {
    const auto& category = field().category;
    if (!category || !dictionary || !dictionary->insert(level).second) return true;
    return !category->is_ordered && dictionary->size() <= category->most_levels;
  }

  [[nodiscard]] const SourceFile::Field& field() const {
    return source.fields[fills.targets[target].column];
  }

  const SourceFile& source;
  const Fills& fills;
  std::size_t target;
  std::optional<std::set<std::string>> dictionary{};
};

/// A chunk encoded again, with its fills.
Chunk refill(parquet::RowGroupReader& group, FillEncoder column, std::span<const Fill> fills) {
  const int leaf = column.field().leaf;
  const auto reader = group.Column(leaf);
  const auto old = group.metadata()->ColumnChunk(leaf);
  auto settings = settings_like(*old, column.source.metadata->version());
  // Another codec's library may pack a little less tightly.
  ChunkEncoder encoder(*reader->descr(), settings, old->total_compressed_size() / 8 * 9);
  if (reader->type() == parquet::Type::BYTE_ARRAY)
    column.dictionary = encoder.copy_dictionary(*group.GetColumnPageReader(leaf));
  with_type(reader->type(), [&]<class Type>(Type /*tag*/) {
    using Cell = typename Type::c_type;
    const auto rows = static_cast<std::size_t>(group.metadata()->num_rows());
    read_batches<Type>(*reader, rows, [&](std::size_t first, const CellBatch<Type>& batch) {
      if (fills.empty() || fills.front().row >= first + batch.size) return encoder.write(batch);
      CellBatch<Type> filled;
      std::deque<std::string> held;
      batch.for_each([&](std::size_t i, const Cell* cell) {
        if (fills.empty() || fills.front().row != first + i) return filled.add(cell);
        const auto fill = cell_from<Cell>(held.emplace_back(column.bytes_for(fills.front().value)));
        filled.add(&fill);
        fills = fills.subspan(1);
      });
      encoder.write(filled);
    });
  });
  return encoder.finish();
}

}  // namespace

/// Writes Parquet files again. Only chunks that have a fill are encoded anew, and the rest keep
/// their bytes.
class ParquetSheet::Copier final : public TableWriter {
 public:
  explicit Copier(const ParquetSheet& sheet) : sheet_(sheet) {}

  Remarks plan(const Collectives& comm, const Fills& fills, const Tick& /*tick*/) override {
    std::vector<std::string> rounded;
    together(comm, [&] {
      for (const Fills::Target& target : fills.targets) {
        if (!target.has_gaps) continue;
        bool rounds = false;
        for (const Group& group : sheet_.groups_) {
          const SourceFile& source = sheet_.sources_[group.file];
          const SourceFile::Field& field = source.fields[target.column];
          rounds |= field.type.decimals().has_value() && !target.rounded;
          if (!field.type.is_null() && field.type.kind() != Kind::label) continue;
          throw InputError(fmt::format(
              "{}: column {} has gaps, but its type, {}, can hold no fill; give it another, add {} "
              "{}, "
              "or write to a CSV file",
              source.label, cite(field.name), field.type.is_null() ? "null" : "a date or a time",
              sheet_.flags().ignore, shell_word(field.name)));
        }
        if (rounds) rounded.push_back(sheet_.name_of(target.column));
      }
    });
    if (rounded.empty()) return {};
    constexpr std::size_t kMostNamed = 12;
    return {{fmt::format(
        "Stored as integers or decimals, so their fills are rounded: {}{}",
        fmt::join(std::span(rounded).first(std::min(rounded.size(), kMostNamed)), ", "),
        rounded.size() > kMostNamed ? ", and more" : "")}};
  }

  void write(const Collectives& comm, const Fills& fills, const Path& /*staged*/, const Path& draft,
             const Tick& tick) const override {
    std::vector<std::uint64_t> sizes(sheet_.files_.size());
    for (const Group& group : sheet_.groups_) sizes[group.file] += group.bytes;
    write_copies(comm, sheet_.parts_, sizes, draft, tick,
                 std::bind_front(&Copier::write_file, this, std::cref(fills)));
  }

 private:
  void write_file(const Fills& fills, std::size_t file, Appender& copy, const Tick& tick) const {
    const SourceFile& source = sheet_.sources_[file];
    const parquet::FileMetaData& metadata = *source.metadata;
    const std::span groups(std::ranges::lower_bound(sheet_.groups_, file, {}, &Group::file),
                           std::ranges::upper_bound(sheet_.groups_, file, {}, &Group::file));
    // Readers allow for the faults of the program that wrote the pages, so its name stays.
    write_row_groups(copy,
                     {*metadata.schema(), metadata.key_value_metadata(), metadata.created_by(),
                      metadata.version()},
                     groups.size(), [&](std::size_t i) {
                       tick();
                       RowGroup filled;
                       source.guard([&] { filled = fill_group(fills, groups[i]); });
                       return filled;
                     });
  }

  [[nodiscard]] RowGroup fill_group(const Fills& fills, const Group& group) const {
    const SourceFile& source = sheet_.sources_[group.file];
    const parquet::SchemaDescriptor& schema = *source.metadata->schema();
    const SourceFile::Open open = source.open();
    const auto reader = open.reader->RowGroup(group.number);
    const std::vector<std::vector<Fill>> found = gather_fills(fills, group.rows);
    std::vector<std::optional<std::size_t>> targets(
        schema.num_columns());  // By leaf, if it has fills.
    for (std::size_t target = 0; target < found.size(); ++target) {
      if (!found[target].empty())
        targets[source.fields[fills.targets[target].column].leaf] = target;
    }

    RowGroup filled{group.rows.size(), decltype(RowGroup::chunks)(targets.size())};
    parallel_for(targets.size(), 4 * group.rows.size(), [&](std::size_t i) {
      const int leaf = static_cast<int>(i);
      filled.chunks[i] =
          targets[i]
              ? refill(*reader, {source, fills, *targets[i]}, found[*targets[i]])
              : Chunk(open.bytes, reader->metadata()->ColumnChunk(leaf), *schema.Column(leaf));
    });
    for (const parquet::SortingColumn& sorted : reader->metadata()->sorting_columns()) {
      if (static_cast<std::size_t>(sorted.column_idx) >= targets.size() ||
          targets[sorted.column_idx])
        break;
      filled.sorted_by.push_back(sorted);
    }
    return filled;
  }

  const ParquetSheet& sheet_;
};

std::unique_ptr<TableWriter> ParquetSheet::make_copier(const Format& /*format*/,
                                                       bool /*may_stage_whole_rows*/) const {
  return std::make_unique<Copier>(*this);
}

}  // namespace kinfill::io::pq
