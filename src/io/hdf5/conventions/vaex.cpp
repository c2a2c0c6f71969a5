#include "io/hdf5/conventions/vaex.hpp"

#include <sstream>

#include "io/hdf5/wrapper/attribute.hpp"

namespace kinfill::io::vaex {

std::optional<std::string> characters_of(hid_t file, const std::string& column) {
  if (!h5::exists(file, column + "/indices")) return {};
  return column + "/data";
}

bool has_null_bitmap(hid_t file, const std::string& column) {
  return h5::exists(file, column + "/null_bitmap");
}

Names column_order(hid_t frame) {
  Names order;
  std::istringstream listed(text_attribute(frame, "column_order"));
  for (std::string name; std::getline(listed, name, ',');) order.push_back(name);
  return order;
}

}  // namespace kinfill::io::vaex
