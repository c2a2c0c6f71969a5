#pragma once

#include <hdf5.h>

#include <array>
#include <concepts>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "io/file.hpp"

/// Ownership and errors for the HDF5 C library, which only one thread may call.
namespace kinfill::io::h5 {

/// Carries the innermost cause from HDF5's error stack. Callers add what they were doing.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_last_error();

/// Passes on the result of an HDF5 call, unless it is negative.
template <class Result>
Result check(Result result) {
  if (static_cast<long long>(result) < 0) throw_last_error();
  return result;
}

/// Owns an identifier of any kind.
class Id {
 public:
  explicit Id(hid_t id) : id_(check(id)) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for the identifier in every call.
  operator hid_t() const { return id_; }

  /// Closing flushes, so whatever was written to must be closed this way, which reports failure.
  void close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

 private:
  hid_t id_;
};

/// Calls one of the functions that write a name into a buffer and return its length.
template <std::invocable<char*, std::size_t> Get>
std::string get_name(const Get& get) {
  std::string name(static_cast<std::size_t>(check(get(nullptr, 0))), '\0');
  check(get(name.data(), name.size() + 1));
  return name;
}

struct Link {
  std::string path;
  H5L_type_t type;
};

/// Every link that hard links lead to from `group`, whose path ends in a slash.
[[nodiscard]] std::vector<Link> links_below(hid_t file, const std::string& group);

using Extent = std::array<hsize_t, 2>;

/// Must come before any other use of HDF5, and before any thread is started.
void initialize();

[[nodiscard]] Id open_file(const Path& path, unsigned flags = H5F_ACC_RDONLY);
/// A group or a dataset. An empty path is the root.
[[nodiscard]] Id open_object(hid_t file, const std::string& path);
/// Empty for a member of the root.
[[nodiscard]] std::string parent_of(const std::string& path);
/// Dataset access properties that refuse to follow an external link.
[[nodiscard]] Id within_file();
[[nodiscard]] Path file_of(hid_t object);
[[nodiscard]] Id make_space(const Extent& extent);
[[nodiscard]] std::vector<hsize_t> extent_of(hid_t dataset);
/// If a dataset has filters, discards its cells, which must precede writing them anew.
/// HDF5 keeps a chunk's old note of the filters that it skipped if the new one has the same size.
void drop_filtered_chunks(hid_t dataset);
/// What cells that were never written read as, in `type`. Empty if the dataset does not say.
[[nodiscard]] std::vector<std::byte> fill_value_of(hid_t dataset, hid_t type);
/// Of a compound or an enumeration.
[[nodiscard]] std::string member_name(hid_t type, unsigned index);
/// Whether `path` leads to an object.
[[nodiscard]] bool exists(hid_t location, const std::string& path);
/// The names in a group: in the order of their making if it keeps that, or else of the alphabet.
[[nodiscard]] std::vector<std::string> members_of(hid_t group);

[[nodiscard]] std::string library_version();

}  // namespace kinfill::io::h5
