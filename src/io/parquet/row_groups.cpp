#include "io/parquet/row_groups.hpp"

#include <parquet/file_reader.h>
#include <parquet/file_writer.h>

#include <future>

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

/// As they end a file.
Bytes bytes_of(const parquet::FileMetaData& footer) {
  PARQUET_ASSIGN_OR_THROW(const auto stream, arrow::io::BufferOutputStream::Create(0));
  parquet::WriteFileMetaData(footer, stream.get());
  PARQUET_ASSIGN_OR_THROW(const auto buffer, stream->Finish());
  const auto bytes = buffer->span_as<std::byte>();
  return {bytes.begin(), bytes.end()};
}

/// Each chunk's memory is free for another once it is written.
void write_chunks(RowGroup group, Appender& file, std::uint64_t offset) {
  for (std::optional<Chunk>& chunk : group.chunks) {
    for (Range rest{0, chunk.value().size()}; !rest.empty();) {
      const Range some = rest.take(4 * kMiB);
      const auto buffer = chunk->read(some);
      file.write(offset, {buffer->data_as<std::byte>(), some.size()});
      offset += some.size();
    }
    chunk.reset();
  }
}

}  // namespace

void write_row_groups(Appender& file, const FileHeading& heading, std::size_t count,
                      const std::function<RowGroup(std::size_t)>& make) {
  const Collectives& comm = file.comm();
  const std::uint64_t start = file.extend(comm.is_root() ? kMagic.size() : 0);
  on_root(comm, [&] { file.write(start, std::as_bytes(std::span(kMagic))); });
  std::vector<Bytes> footers;  // On the root: one for each row group.
  std::future<void> writing;   // One row group goes to the file while the next is made.

  for (std::size_t first = 0; first < count; first += comm.size()) {
    const std::size_t own = first + comm.rank();
    RowGroup group = together(comm, [&] { return own < count ? make(own) : RowGroup(); });
    std::uint64_t size = 0;
    for (const std::optional<Chunk>& chunk : group.chunks) size += chunk.value().size();
    const std::uint64_t offset = file.extend(size);
    const Bytes footer = together(comm, [&] {
      if (writing.valid()) writing.get();
      if (own >= count) return Bytes();
      Bytes bytes = bytes_of(*footer_for(heading, &group, offset));
      if (first + comm.size() < count) {
        writing =
            std::async(std::launch::async, write_chunks, std::move(group), std::ref(file), offset);
      } else {
        write_chunks(std::move(group), file, offset);
      }
      return bytes;
    });
    comm.gather_each(footer, [&](const Bytes& bytes) { footers.push_back(bytes); });
  }

  const std::uint64_t end = file.extend(0);
  on_root(comm, [&] {
    const auto footer = footer_for(heading, nullptr, 0);
    for (const Bytes& bytes : std::span(footers).first(count))
      footer->AppendRowGroups(*parquet::ReadMetaData(
          std::make_shared<arrow::io::BufferReader>(arrow::Buffer::Wrap(bytes))));
    file.write(end, bytes_of(*footer));
  });
}

}  // namespace kinfill::io::pq
