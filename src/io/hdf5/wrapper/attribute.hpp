#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

namespace kinfill::io {

/// An attribute of any type, and its values once they are read.
class Attribute {
 public:
  [[nodiscard]] static std::vector<std::string> names(hid_t object);

  Attribute(hid_t object, std::string name);
  Attribute(const Attribute&) = delete;
  Attribute& operator=(const Attribute&) = delete;
  ~Attribute();

  [[nodiscard]] hid_t type() const { return type_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] bool has_references() const { return H5Tdetect_class(type_, H5T_REFERENCE) > 0; }

  /// The values, in `type()`.
  [[nodiscard]] std::byte* read();
  void write_back();
  /// Without `with_values`, the copy holds zeros.
  void copy_to(hid_t object, bool with_values);

 private:
  std::string name_;
  h5::Id id_;
  h5::Id type_;
  h5::Id space_;
  std::size_t count_;
  std::vector<std::byte> values_;
};

/// An attribute's values; none if it is absent, or is not numbers.
[[nodiscard]] std::vector<double> numbers_attribute(hid_t object, const char* name);
/// The same for text.
[[nodiscard]] std::vector<std::string> texts_attribute(hid_t object, const char* name);
/// The first of those, or nothing.
[[nodiscard]] std::string text_attribute(hid_t object, const char* name);

/// Adds an attribute, or replaces it. One value has no dimensions unless it is `listed`.
void put_attribute(hid_t object, const char* name, hid_t type, const void* values, hsize_t count,
                   bool listed = true);

}  // namespace kinfill::io
