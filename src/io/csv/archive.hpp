#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/csv/byte_source.hpp"
#include "io/format.hpp"

/// Text under zstd, xz, bzip2 or zip, through libarchive. gzip has a reader of its own, as
/// libarchive could not enter it in the middle.
namespace kinfill::io::csv {

/// A zip archive must hold one file.
[[nodiscard]] std::unique_ptr<ByteSource> open_archive(const Path& path, const std::string& label,
                                                       Compression compression);

/// One stream of zstd, xz or bzip2. Several of them end to end are one file. Any thread may call
/// it.
[[nodiscard]] std::string compress(std::string_view text, Compression compression);

/// Writes an archive that holds `file` under the name `member`.
void write_zip(const Path& file, const std::string& member, const Path& target);

}  // namespace kinfill::io::csv
