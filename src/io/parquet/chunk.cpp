#include "io/parquet/chunk.hpp"

#include <arrow/array/array_dict.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/util.h>
#include <parquet/column_page.h>
#include <parquet/encoding.h>
#include <parquet/parquet_version.h>
#include <parquet/statistics.h>

#include "io/parquet/source_file.hpp"

namespace kinfill::io::pq {

Chunk::Chunk(std::shared_ptr<arrow::io::RandomAccessFile> file,
             std::unique_ptr<parquet::ColumnChunkMetaData> metadata,
             const parquet::ColumnDescriptor& column, std::shared_ptr<const void> owner)
    : file_(std::move(file)), owner_(std::move(owner)), metadata_(std::move(metadata)) {
  std::int64_t start = metadata_->data_page_offset();
  if (metadata_->has_dictionary_page() && metadata_->dictionary_page_offset() > 0)
    start = std::min(start, metadata_->dictionary_page_offset());
  const std::int64_t size = metadata_->total_compressed_size();
  PARQUET_ASSIGN_OR_THROW(const std::int64_t file_size, file_->GetSize());
  if (start < 0 || size < 0 || size > file_size - start || !metadata_->file_path().empty())
    throw parquet::ParquetException("a column lies outside the file");
  bytes_ = {static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(start + size)};

  // A footer need not list the pages' encodings, but readers rely on any list that it has.
  parquet::ReaderProperties properties = reader_properties();
  if (file_->supports_zero_copy()) properties.disable_buffered_stream();
  const auto stream = properties.GetStream(file_, start, size);
  constexpr auto kAsStored = parquet::Compression::UNCOMPRESSED;
#if PARQUET_VERSION_MAJOR >= 25
  const auto pages =
      parquet::PageReader::Open(stream, metadata_->num_values(), kAsStored, properties, column);
#else
  static_cast<void>(column);
  const auto pages =
      parquet::PageReader::Open(stream, metadata_->num_values(), kAsStored, properties);
#endif
  std::int64_t values = 0;
  while (const auto page = pages->NextPage()) {
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      ++dictionary_pages_[static_cast<const parquet::DictionaryPage&>(*page).encoding()];
      PARQUET_ASSIGN_OR_THROW(dictionary_bytes_, stream->Tell());
    } else {
      const auto& data = static_cast<const parquet::DataPage&>(*page);
      ++data_pages_[data.encoding()];
      values += data.num_values();
    }
  }
  if (values != metadata_->num_values()) throw parquet::ParquetException("a column has lost pages");
}

std::shared_ptr<arrow::Buffer> Chunk::read(Range part) const {
  const auto size = static_cast<std::int64_t>(part.size());
  PARQUET_ASSIGN_OR_THROW(
      auto bytes, file_->ReadAt(static_cast<std::int64_t>(bytes_.begin + part.begin), size));
  if (bytes->size() != size) throw parquet::ParquetException("a column is cut short");
  return bytes;
}

void Chunk::describe(parquet::ColumnChunkMetaDataBuilder& entry, std::uint64_t offset) const {
  if (const auto statistics = metadata_->encoded_statistics()) entry.SetStatistics(*statistics);
  if (const auto& notes = metadata_->key_value_metadata()) entry.SetKeyValueMetadata(notes);
  const auto start = static_cast<std::int64_t>(offset);
  const bool has_dictionary = !dictionary_pages_.empty();
  entry.Finish(metadata_->num_values(), has_dictionary ? start : 0, -1, start + dictionary_bytes_,
               metadata_->total_compressed_size(), metadata_->total_uncompressed_size(),
               has_dictionary, has_dictionary && data_pages_.size() > 1, dictionary_pages_,
               data_pages_);
}

ChunkEncoder::ChunkEncoder(const parquet::ColumnDescriptor& column,
                           parquet::WriterProperties::Builder& settings, std::int64_t likely_bytes)
    : column_(column),
      properties_(settings.disable_write_page_index()->build()),
      metadata_(parquet::ColumnChunkMetaDataBuilder::Make(properties_, &column)) {
  PARQUET_ASSIGN_OR_THROW(bytes_, arrow::io::BufferOutputStream::Create(likely_bytes));
  // As in a file, no page is at zero, which would mean that there is none.
  PARQUET_THROW_NOT_OK(bytes_->Write("PAR1"));
  writer_ = parquet::ColumnWriter::Make(
      metadata_.get(),
      parquet::PageWriter::Open(bytes_, properties_->compression(column.path()), metadata_.get()),
      properties_.get());
}

std::optional<std::set<std::string>> ChunkEncoder::copy_dictionary(parquet::PageReader& pages) {
  const auto page = pages.NextPage();
  if (!page || page->type() != parquet::PageType::DICTIONARY_PAGE) return {};
  const int count = static_cast<const parquet::DictionaryPage&>(*page).num_values();
  const auto decoder = parquet::MakeTypedDecoder<parquet::ByteArrayType>(parquet::Encoding::PLAIN);
  decoder->SetData(count, page->data(), page->size());
  arrow::BinaryBuilder builder;
  std::set<std::string> levels;
  for (parquet::ByteArray entry; decoder->Decode(&entry, 1) == 1;) {
    PARQUET_THROW_NOT_OK(builder.Append(std::string_view(entry)));
    levels.emplace(std::string_view(entry));
  }
  PARQUET_ASSIGN_OR_THROW(const auto entries, builder.Finish());
  PARQUET_ASSIGN_OR_THROW(const auto no_rows, arrow::MakeEmptyArray(arrow::int32()));

  // Writing no rows of an array with this dictionary makes it the encoder's.
  const arrow::DictionaryArray array(arrow::dictionary(arrow::int32(), arrow::binary()), no_rows,
                                     entries);
  parquet::ArrowWriteContext context(properties_->memory_pool(),
                                     parquet::default_arrow_writer_properties().get());
  const std::int16_t no_level = 0;
  PARQUET_THROW_NOT_OK(writer_->WriteArrow(&no_level, nullptr, 0, array, &context,
                                           column_.max_definition_level() > 0));
  return levels;
}

Chunk ChunkEncoder::finish() {
  static const parquet::ApplicationVersion version(CREATED_BY_VERSION);
  writer_->Close();
  PARQUET_ASSIGN_OR_THROW(auto bytes, bytes_->Finish());
  return {std::make_shared<arrow::io::BufferReader>(std::move(bytes)),
          parquet::ColumnChunkMetaData::Make(metadata_->contents(), &column_, reader_properties(),
                                             &version),
          column_, metadata_};
}

}  // namespace kinfill::io::pq
