#pragma once

#include <string>
#include <vector>

#include "io/hdf5/codec.hpp"
#include "io/hdf5/name_list.hpp"

/// How pandas stores a frame through PyTables: as blocks in its fixed format, or as a table of
/// records.
namespace kinfill::io::pandas {

/// Whether a group is one of pandas's, in either format.
[[nodiscard]] bool owns(hid_t group);
[[nodiscard]] bool is_fixed_frame(hid_t group);
/// Whether a path is part of a table's index or of its categories.
[[nodiscard]] bool is_internal(const std::string& path);

/// If `dtype`, a name of NumPy's, is one of times, makes `codec` treat them as no quantities.
void follow_dtype(const std::string& dtype, Codec& codec);

/// One axis of a frame in the fixed format. The levels of a MultiIndex are joined with dots.
[[nodiscard]] Names read_axis(hid_t file, const std::string& path);

/// What the attributes of a table of records say of one of its members.
struct Member {
  Names names;  ///< Of its columns, if it is a block of them.
  bool is_index = false;
};
/// Also makes `codec` follow them. A table that is not pandas's has none.
[[nodiscard]] Member describe_member(hid_t file, hid_t table, const std::string& path,
                                     const std::string& member, Codec& codec);
/// The index, and then the columns, of a frame in the table format. Empty for any other group.
[[nodiscard]] Names column_order(hid_t group);

/// PyTables would otherwise answer queries on a column from its index of the old values.
void mark_index_stale(hid_t file, const Path& table, const std::string& column);

}  // namespace kinfill::io::pandas
