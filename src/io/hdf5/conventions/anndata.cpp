#include "io/hdf5/conventions/anndata.hpp"

#include "io/hdf5/wrapper/attribute.hpp"

namespace kinfill::io::anndata {

namespace {

/// Strings that may be null lie one level down.
Names read_strings(hid_t file, const std::string& path) {
  return read_names(file, h5::exists(file, path + "/values") ? path + "/values" : path);
}

}  // namespace

std::string main_matrix(hid_t file) {
  if (h5::exists(file, "obs") && h5::exists(file, "var")) return "/X";
  return h5::exists(file, "row_attrs") ? "/matrix" : "";
}

bool is_loom_matrix(hid_t file, const std::string& path) {
  return path == "/matrix" && h5::exists(file, "row_attrs");
}

bool is_sparse(hid_t group) { return h5::exists(group, "indptr"); }

Names column_names(hid_t file, const std::string& path) {
  if (h5::exists(file, "col_attrs/CellID")) return read_strings(file, "/col_attrs/CellID");
  const std::string variables = path == "/raw/X" ? "/raw/var" : "/var";
  if (!(path.ends_with("/X") || path.starts_with("/layers/")) || !h5::exists(file, variables))
    return {};
  return read_strings(file, variables + "/" + index_of(h5::open_object(file, variables)));
}

std::string index_of(hid_t frame) { return text_attribute(frame, "_index"); }

Names column_order(hid_t frame) { return texts_attribute(frame, "column-order"); }

std::optional<Names> categories_of(hid_t file, const std::string& column) {
  if (!h5::exists(file, column + "/categories")) return {};
  return read_strings(file, column + "/categories");
}

}  // namespace kinfill::io::anndata
