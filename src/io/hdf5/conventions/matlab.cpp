#include "io/hdf5/conventions/matlab.hpp"

#include "io/hdf5/wrapper/attribute.hpp"

namespace kinfill::io::matlab {

bool owns(hid_t object) { return H5Aexists(object, "MATLAB_class") > 0; }

bool is_text(hid_t dataset) { return text_attribute(dataset, "MATLAB_class") == "char"; }

bool is_object(hid_t dataset) { return H5Aexists(dataset, "MATLAB_object_decode") > 0; }

bool is_sparse(hid_t group) { return H5Aexists(group, "MATLAB_sparse") > 0; }

bool is_internal(const std::string& path) { return path.starts_with("/#"); }

void mark_as_double(hid_t dataset) {
  if (H5Aexists(dataset, "MATLAB_int_decode") > 0)
    h5::check(H5Adelete(dataset, "MATLAB_int_decode"));
  if (!owns(dataset)) return;
  constexpr std::string_view kClass = "double";
  const h5::Id type(H5Tcopy(H5T_C_S1));
  h5::check(H5Tset_size(type, kClass.size()));
  put_attribute(dataset, "MATLAB_class", type, kClass.data(), 1, false);
}

}  // namespace kinfill::io::matlab
