#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

namespace kinfill::io {

/// A dataset of one or two dimensions and any type, open for reading, as rows of elements.
class Dataset {
 public:
  /// Adds to `files` those that its cells come from. If `turned`, rows run along its second
  /// dimension.
  Dataset(hid_t file, std::string path, bool turned, std::vector<Path>& files);

  /// The file that it was reached from.
  [[nodiscard]] const Path& file() const { return file_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] hid_t id() const { return id_; }
  [[nodiscard]] hid_t type() const { return type_; }
  [[nodiscard]] bool is_matrix() const { return is_matrix_; }
  [[nodiscard]] bool is_turned() const { return turned_; }
  [[nodiscard]] std::uint64_t rows() const { return extent_[0]; }
  [[nodiscard]] std::uint64_t columns() const { return extent_[1]; }
  [[nodiscard]] std::size_t element_size() const { return element_size_; }
  [[nodiscard]] std::uint64_t row_bytes() const { return columns() * element_size_; }
  /// The most that an average row can point to besides, as text of variable length.
  [[nodiscard]] std::uint64_t text_bytes_per_row() const { return text_bytes_per_row_; }
  /// Whether the way to it stays within that file.
  [[nodiscard]] bool is_local() const { return is_local_; }
  /// Whether its cells can be changed in a copy of that file, with no harm to them or the original.
  [[nodiscard]] bool is_rewritable() const { return is_rewritable_; }
  /// Whether a cell has the same bytes in memory as in the file, and points to nothing else.
  [[nodiscard]] bool has_plain_cells() const { return has_plain_cells_; }
  [[nodiscard]] bool has_filters() const { return has_filters_; }
  /// The rows and columns of a chunk, if it has them.
  [[nodiscard]] const std::optional<h5::Extent>& chunk() const { return chunk_; }
  [[nodiscard]] std::uint64_t band() const { return chunk_ ? (*chunk_)[0] : 1; }
  /// Where the cells start, if they lie one after another in its own file.
  [[nodiscard]] std::optional<std::uint64_t> offset() const { return offset_; }

  /// Its space, with these rows selected.
  [[nodiscard]] h5::Id select(Range rows) const;
  /// A space that has only those rows.
  [[nodiscard]] h5::Id space_for(Range rows) const;
  /// How many rows to read at once.
  [[nodiscard]] std::uint64_t rows_at_once() const;

 private:
  [[nodiscard]] h5::Extent in_own_order(hsize_t down, hsize_t across) const {
    return turned_ ? h5::Extent{across, down} : h5::Extent{down, across};
  }

  Path file_;
  std::string path_;
  h5::Id id_;
  h5::Id type_;
  std::size_t element_size_;
  std::uint64_t text_bytes_per_row_ = 0;
  bool turned_;
  bool is_matrix_ = false;
  bool is_local_ = false;
  bool is_rewritable_ = false;
  bool has_plain_cells_ = false;
  bool has_filters_ = false;
  h5::Extent extent_{};
  std::optional<h5::Extent> chunk_;
  std::optional<std::uint64_t> offset_;
};

/// Opens the twin of a rewritable dataset in `copy`, a copy of its file. If it has filters, its
/// cells are discarded, so every one must be written.
[[nodiscard]] h5::Id open_to_rewrite(hid_t copy, const Dataset& original);

/// Some rows of a dataset in memory, in its own type.
class Elements {
 public:
  /// Throws InputError if they cannot be read.
  Elements(const Dataset& dataset, Range rows);
  Elements(const Elements&) = delete;
  Elements& operator=(const Elements&) = delete;
  ~Elements();

  [[nodiscard]] std::size_t size() const { return rows_.size() * dataset_.columns(); }
  /// Where an element comes among the others.
  [[nodiscard]] std::size_t position(std::uint64_t row, std::size_t column) const {
    return dataset_.is_turned() ? column * rows_.size() + (row - rows_.begin)
                                : (row - rows_.begin) * dataset_.columns() + column;
  }
  [[nodiscard]] std::byte* at(std::size_t position) {
    return &bytes_[position * dataset_.element_size()];
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

  /// Writes them to the same rows of another dataset.
  void write_to(hid_t other) const;

 private:
  const Dataset& dataset_;
  Range rows_;
  std::vector<std::byte> bytes_;
};

}  // namespace kinfill::io
