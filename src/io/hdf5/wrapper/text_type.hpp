#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "io/hdf5/wrapper/hdf5.hpp"

namespace kinfill::io::h5 {

/// How a string lies in memory: in place and padded, or behind a pointer that HDF5 will free.
struct TextType {
  explicit TextType(hid_t type)
      : size(H5Tget_size(type)),
        variable(H5Tis_variable_str(type) > 0),
        padding(H5Tget_strpad(type) == H5T_STR_SPACEPAD ? ' ' : '\0') {}

  [[nodiscard]] std::string_view load(const std::byte* cell) const {
    if (variable) return pointer_in(cell) == nullptr ? "" : pointer_in(cell);
    const auto* start = reinterpret_cast<const char*>(cell);
    const std::string_view text(start, strnlen(start, size));
    return text.substr(0, text.find_last_not_of(padding) + 1);
  }

  [[nodiscard]] bool holds(std::string_view text) const { return variable || text.size() <= size; }

  void store(const std::string& text, std::byte* cell) const {
    if (variable) {
      std::free(pointer_in(cell));
      const char* copy = strdup(text.c_str());
      std::memcpy(cell, &copy, sizeof copy);
    } else {
      auto* start = reinterpret_cast<char*>(cell);
      std::fill(std::ranges::copy(text, start).out, start + size, padding);
    }
  }

  std::size_t size;
  bool variable;
  char padding;

 private:
  [[nodiscard]] static char* pointer_in(const std::byte* cell) {
    char* pointer = nullptr;
    std::memcpy(&pointer, cell, sizeof pointer);
    return pointer;
  }
};

}  // namespace kinfill::io::h5
