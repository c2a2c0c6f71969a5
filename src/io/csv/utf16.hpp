#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/csv/byte_source.hpp"

/// Text in UTF-16, through iconv. Its byte-order mark is converted like any other character.
namespace kinfill::io::csv {

/// iconv's name for the UTF-16 whose mark `text` starts with. Null if it has none.
[[nodiscard]] const char* utf16_marked_in(std::string_view text);

/// `source` as UTF-8.
[[nodiscard]] std::unique_ptr<ByteSource> decode_utf16(std::unique_ptr<ByteSource> source,
                                                       const char* encoding, std::string label);

/// Throws InputError unless `text` is UTF-8.
[[nodiscard]] std::string encode_utf16(std::string_view text, const char* encoding);

}  // namespace kinfill::io::csv
