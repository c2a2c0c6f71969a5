#include "io/parquet/source_file.hpp"

#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <parquet/exception.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "kinfill/error.hpp"

namespace kinfill::io::pq {
namespace {

/// Empty if the footer has none under this key.
std::string note_in(const parquet::FileMetaData& metadata, std::string_view key) {
  const auto& notes = metadata.key_value_metadata();
  return notes ? notes->Get(key).ValueOr("") : "";
}

/// Arrow, pandas and polars keep the types that Parquet lacks in a schema of their own.
void apply_arrow_schema(const parquet::FileMetaData& metadata,
                        std::span<SourceFile::Field> fields) {
  const std::string encoded = note_in(metadata, "ARROW:schema");
  if (encoded.empty()) return;
  // Older releases of Arrow return the string itself.
  PARQUET_ASSIGN_OR_THROW(std::string bytes,
                          arrow::Result<std::string>(arrow::util::base64_decode(encoded)));
  arrow::io::BufferReader stream(arrow::Buffer::FromString(std::move(bytes)));
  arrow::ipc::DictionaryMemo dictionaries;
  PARQUET_ASSIGN_OR_THROW(const auto schema, arrow::ipc::ReadSchema(&stream, &dictionaries));
  if (schema->fields().size() != fields.size()) return;  // Arrow disregards it then, too.
  for (std::size_t j = 0; j < fields.size(); ++j) {
    const arrow::Field& field = *schema->fields()[j];
    if (field.type()->id() == arrow::Type::DICTIONARY) {
      const auto& type = static_cast<const arrow::DictionaryType&>(*field.type());
      const int bits = std::clamp(type.bit_width(), 8, 32) -
                       (arrow::is_signed_integer(type.index_type()->id()) ? 1 : 0);
      fields[j].category = {type.ordered(), (std::uint64_t{1} << bits) - 1};
    }
    // Such as pandas's periods.
    const bool is_extension =
        field.type()->id() == arrow::Type::EXTENSION ||
        (field.metadata() && field.metadata()->Contains("ARROW:extension:name"));
    if (is_extension || field.type()->id() == arrow::Type::DURATION) fields[j].type.make_opaque();
  }
}

}  // namespace

parquet::ReaderProperties reader_properties() {
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();
  properties.set_page_checksum_verification(true);
  return properties;
}

SourceFile::SourceFile(Path file, std::string file_label)
    : path(std::move(file)), label(std::move(file_label)) {
  guard([&] {
    metadata = open().reader->metadata();
    if (metadata->is_encryption_algorithm_set())
      throw InputError(fmt::format("{} is encrypted; save it without that", label));
    const parquet::SchemaDescriptor& schema = *metadata->schema();
    for (int j = 0; j < schema.group_node()->field_count(); ++j) {
      const parquet::schema::Node& field = *schema.group_node()->field(j);
      fields.push_back({field.name(), ColumnType(field), schema.ColumnIndex(field)});
    }
    apply_arrow_schema(*metadata, fields);
    std::int64_t rest = metadata->num_rows();
    for (int i = 0; i < metadata->num_row_groups() && rest >= 0; ++i) {
      const auto group = metadata->RowGroup(i);
      const bool is_sound = group->num_rows() >= 0 && group->num_columns() == schema.num_columns();
      rest = is_sound ? rest - group->num_rows() : -1;
    }
    if (rest != 0) throw parquet::ParquetException("its row groups do not add up to its table");
  });
}

SourceFile::Open SourceFile::open() const {
  Open opened;
  PARQUET_ASSIGN_OR_THROW(opened.bytes, arrow::io::ReadableFile::Open(path));
  opened.reader = parquet::ParquetFileReader::Open(opened.bytes, reader_properties(), metadata);
  return opened;
}

void SourceFile::guard(const std::function<void()>& work) const {
  try {
    work();
  } catch (const parquet::ParquetException& error) {
    std::string_view why = error.what();
    why = why.substr(0, why.find('\n'));
    const auto* failure = dynamic_cast<const parquet::ParquetStatusException*>(&error);
    // The detail is the system's error number.
    if (failure != nullptr && (failure->status().detail() != nullptr))
      throw std::runtime_error(fmt::format("cannot read {}: {}", label, why));
    // As for a codec that this Arrow was built without.
    const bool is_unsupported =
        why.starts_with("NotImplemented") || why.starts_with("Not yet implemented");
    throw InputError(fmt::format(
        "{} {}: {}", label,
        is_unsupported ? "needs what this build of Arrow lacks" : "is damaged or unfinished", why));
  }
}

std::vector<std::string> SourceFile::index_columns() const {
  auto pandas = nlohmann::json::parse(note_in(*metadata, "pandas"), nullptr, false);
  std::vector<std::string> names;
  if (!pandas.is_object()) return names;
  for (const auto& index : pandas["index_columns"]) {
    if (index.is_string()) names.push_back(index);  // A range of numbers is described, not stored.
  }
  return names;
}

}  // namespace kinfill::io::pq
