#include "io/parquet/row_groups.hpp"

#include <parquet/file_writer.h>

#include "io/shared_file.hpp"

namespace kinfill::io::pq {
namespace {

constexpr std::string_view kMagic = "PAR1";

/// The footer of a file that has only `group`, with its chunks from `offset` on, or has none.
std::unique_ptr<parquet::FileMetaData> footer_for(const FileHeading& heading, const RowGroup* group,
                                                  std::uint64_t offset) {
  parquet::WriterProperties::Builder settings;
  settings.version(heading.version)->created_by(heading.creator);
  if (group == nullptr)
    return parquet::FileMetaDataBuilder::Make(&heading.schema, settings.build())
        ->Finish(heading.notes);

  settings.set_sorting_columns(group->sorted_by);
  for (int leaf = 0; leaf < heading.schema.num_columns(); ++leaf)
    settings.compression(heading.schema.Column(leaf)->path(),
                         group->chunks[leaf].value().metadata().compression());
  const auto footer = parquet::FileMetaDataBuilder::Make(&heading.schema, settings.build());
  parquet::RowGroupMetaDataBuilder& entry = *footer->AppendRowGroup();
  entry.set_num_rows(static_cast<std::int64_t>(group->rows));
  std::int64_t unpacked_bytes = 0;
  for (const std::optional<Chunk>& chunk : group->chunks) {
    chunk.value().describe(*entry.NextColumnChunk(), offset);
    offset += chunk->size();
    unpacked_bytes += chunk->metadata().total_uncompressed_size();
  }
  entry.Finish(unpacked_bytes);
  return footer->Finish();
}

void write_chunks(const RowGroup& group, SharedFile& file, std::uint64_t offset) {
  std::vector<std::byte> buffer;
  for (const std::optional<Chunk>& chunk : group.chunks) {
    for (Range rest{0, chunk.value().size()}; !rest.empty(); offset += buffer.size()) {
      const Range some = rest.take(4 * kMiB);
      buffer.resize(some.size());
      chunk->read(some.begin, buffer);
      file.write(offset, buffer);
    }
  }
}

}  // namespace

void write_row_groups(const Collectives& comm, const Path& target, const FileHeading& heading,
                      std::size_t count, const std::function<RowGroup(std::size_t)>& make) {
  on_root(comm, [&] { File(target, File::Mode::update).allocate(0); });
  SharedFile file = together(comm, [&] { return SharedFile(target, comm.size()); });
  on_root(comm, [&] { file.write(0, std::as_bytes(std::span(kMagic))); });
  std::uint64_t written = kMagic.size();
  std::vector<Bytes> footers;  // On the root: one for each row group.

  for (std::size_t first = 0; first < count; first += comm.size()) {
    const std::size_t own = first + comm.rank();
    const RowGroup group = together(comm, [&] { return own < count ? make(own) : RowGroup(); });
    std::uint64_t size = 0;
    for (const std::optional<Chunk>& chunk : group.chunks) size += chunk.value().size();
    std::uint64_t before = size;
    comm.sum_below({&before, 1});
    const Bytes footer = together(comm, [&] {
      if (own >= count) return Bytes();
      write_chunks(group, file, written + before);
      const std::string text = footer_for(heading, &group, written + before)->SerializeToString();
      const auto bytes = std::as_bytes(std::span(text));
      return Bytes(bytes.begin(), bytes.end());
    });
    comm.gather_each(footer, [&](const Bytes& bytes) { footers.push_back(bytes); });
    written += comm.sum(size);
  }

  on_root(comm, [&] {
    const auto footer = footer_for(heading, nullptr, 0);
    for (const Bytes& bytes : std::span(footers).first(count))
      footer->AppendRowGroups(
          *parquet::FileMetaData::Make(bytes.data(), std::int64_t{std::ssize(bytes)}));
    PARQUET_ASSIGN_OR_THROW(const auto stream, arrow::io::BufferOutputStream::Create(0));
    parquet::WriteFileMetaData(*footer, stream.get());
    PARQUET_ASSIGN_OR_THROW(const auto bytes, stream->Finish());
    file.write(written,
               std::as_bytes(std::span(bytes->data(), static_cast<std::size_t>(bytes->size()))));
  });
  together(comm, [&] { file.sync(); });
}

}  // namespace kinfill::io::pq
