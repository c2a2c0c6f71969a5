#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/choices.hpp"

namespace kinfill::schema {

/// The names of a table's columns. Any may be empty, or the same as another.
using Names = std::vector<std::string>;

[[nodiscard]] Names names_of(const io::Sheet& sheet);
/// The first column of labels or text, which names the features of a transposed table.
[[nodiscard]] Names row_names(const io::Sheet& sheet);
[[nodiscard]] bool is_nameless(const Names& names);

/// Which columns the lists pick out, by name, pattern, number or range. Throws InputError, naming
/// `option`, for an item that could mean two things, or that matches none of `names` or `others`.
[[nodiscard]] std::vector<bool> pick(const Names& names, const Lists& lists,
                                     std::string_view option, const Names& others = {});

/// A list that picks out just these columns.
[[nodiscard]] std::string list_of(const Names& names, std::span<const std::uint32_t> columns);

/// The first few of them, for a message.
[[nodiscard]] std::string mention(const Names& names, std::span<const std::uint32_t> columns);

/// For each of `own`, the column of `others` with that name, in whatever letter case if need be.
/// If either has no names, columns pair up by position, or not at all if the widths differ.
[[nodiscard]] std::vector<std::optional<std::uint32_t>> pair_up(const Names& own,
                                                                const Names& others);

/// With its ASCII letters in lower case.
[[nodiscard]] std::string lowered(std::string text);

}  // namespace kinfill::schema
