#include "io/csv/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <functional>
#include <stdexcept>
#include <utility>

#include "core/parallel.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io::csv {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

std::string_view error_of(const Archive& archive) {
  const char* text = archive_error_string(archive.get());
  return text != nullptr ? text : "unexpected end of file";
}

class ArchiveReader final : public SequentialSource {
 public:
  ArchiveReader(Path path, std::string label, Compression compression)
      : path_(std::move(path)), label_(std::move(label)), is_zip_(compression == Compression::zip) {
    open();
    if (is_zip_ && (!next_member() || next_member())) {
      throw InputError(fmt::format(
          "{} is a workbook, or a zip archive that does not hold just one file; save the sheet as "
          "CSV, or unpack it",
          label_));
    }
    ArchiveReader::rewind();
  }

 private:
  void open() {
    archive_.reset(archive_read_new());
    if (is_zip_) {
      archive_read_support_format_zip_seekable(archive_.get());
    } else {
      archive_read_support_filter_zstd(archive_.get());
      archive_read_support_filter_xz(archive_.get());
      archive_read_support_filter_bzip2(archive_.get());
      archive_read_support_format_raw(archive_.get());
      archive_read_support_format_empty(archive_.get());
    }
    if (archive_read_open_filename(archive_.get(), path_.c_str(), kBlockBytes) != ARCHIVE_OK)
      refuse_as_damaged(label_, error_of(archive_));
  }

  /// Moves to the next file, and passes over the notes that macOS adds. False if there is none.
  bool next_member() {
    for (archive_entry* entry = nullptr;;) {
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF) return false;
      if (status < ARCHIVE_WARN) refuse_as_damaged(label_, error_of(archive_));
      const char* name = archive_entry_pathname(entry);
      if (archive_entry_filetype(entry) == AE_IFREG &&
          (name == nullptr || !std::string_view(name).starts_with("__MACOSX/")))
        return true;
    }
  }

  void rewind() override {
    open();
    has_ended_ = !next_member();
  }

  std::string_view next_block() override {
    if (has_ended_) return {};
    const la_ssize_t size = archive_read_data(archive_.get(), block_.data(), block_.size());
    if (size < 0) refuse_as_damaged(label_, error_of(archive_));
    has_ended_ = size == 0;
    // libarchive would take a later stream whose start is damaged for the end.
    if (has_ended_ && !is_zip_ &&
        std::cmp_less(archive_filter_bytes(archive_.get(), -1), std::filesystem::file_size(path_)))
      refuse_as_damaged(label_, "its last part is not compressed like the rest");
    return {block_.data(), static_cast<std::size_t>(size)};
  }

  Path path_;
  std::string label_;
  bool is_zip_;
  bool has_ended_ = false;
  Archive archive_{nullptr, archive_free};
  std::array<char, kBlockBytes> block_{};
};

/// Compresses one file, and hands on the bytes that result.
class ArchiveWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  ArchiveWriter(Compression compression, const std::string& name, std::uint64_t size, Sink sink)
      : sink_(std::move(sink)) {
    archive* const own = archive_.get();
    check(compression == Compression::zip ? archive_write_set_format_zip(own)
                                          : archive_write_set_format_raw(own));
    if (compression == Compression::zstd) check(archive_write_add_filter_zstd(own));
    if (compression == Compression::bzip2) check(archive_write_add_filter_bzip2(own));
    if (compression == Compression::xz) {
      check(archive_write_add_filter_xz(own));
      // The default level would take 94 MiB for each thread.
      check(archive_write_set_filter_option(own, "xz", "compression-level", "1"));
    }
    check(archive_write_set_bytes_in_last_block(own, 1));
    check(archive_write_open(own, this, nullptr, take, nullptr));

    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | S_IRUSR | S_IWUSR);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    check(archive_write_header(own, entry.get()));
  }

  /// In order, so the offset is of no use.
  void write(std::uint64_t /*offset*/, std::span<const std::byte> bytes) {
    check(archive_write_data(archive_.get(), bytes.data(), bytes.size()));
  }
  void finish() { check(archive_write_close(archive_.get())); }

 private:
  static la_ssize_t take(archive* /*archive*/, void* self, const void* bytes, std::size_t size) {
    auto& writer = *static_cast<ArchiveWriter*>(self);
    writer.failure_.guard([&] { writer.sink_({static_cast<const char*>(bytes), size}); });
    return static_cast<la_ssize_t>(size);
  }

  void check(la_ssize_t status) const {
    failure_.rethrow();
    if (status < 0)
      throw std::runtime_error(fmt::format("cannot compress: {}", error_of(archive_)));
  }

  Sink sink_;
  FirstException failure_;  ///< An exception must not pass through libarchive.
  Archive archive_{archive_write_new(), archive_free};
};

/// Some releases of libarchive leave it out, and damage would then go unseen. It is a flag in the
/// frame's header, and the low half of XXH64 at its end (RFC 8878, section 3.1.1).
void add_zstd_checksum(std::string& frame, std::string_view text) {
  constexpr std::size_t kFlagsAt = 4;
  constexpr char kHasChecksum = 4;
  if ((frame.at(kFlagsAt) & kHasChecksum) != 0) return;
  frame[kFlagsAt] |= kHasChecksum;
  const std::uint64_t hash = XXH64(text.data(), text.size(), 0);
  for (int shift = 0; shift < 32; shift += 8) frame += static_cast<char>(hash >> shift);
}

}  // namespace

std::unique_ptr<ByteSource> open_archive(const Path& path, const std::string& label,
                                         Compression compression) {
  return std::make_unique<ArchiveReader>(path, label, compression);
}

std::string compress(std::string_view text, Compression compression) {
  std::string packed;
  ArchiveWriter writer(compression, "text", text.size(),
                       [&](std::string_view bytes) { packed += bytes; });
  writer.write(0, std::as_bytes(std::span(text)));
  writer.finish();
  if (compression == Compression::zstd) add_zstd_checksum(packed, text);
  return packed;
}

void write_zip(const Path& file, const std::string& member, const Path& target) {
  const File from(file, File::Mode::read);
  const File to(target, File::Mode::update);
  std::uint64_t written = 0;
  ArchiveWriter writer(Compression::zip, member, from.size(), [&](std::string_view bytes) {
    to.write(std::exchange(written, written + bytes.size()), std::as_bytes(std::span(bytes)));
  });
  copy_bytes(from, {0, from.size()}, writer, 0);
  writer.finish();
}

}  // namespace kinfill::io::csv
