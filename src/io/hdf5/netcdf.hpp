#pragma once

#include "io/hdf5/codec.hpp"

namespace kinfill::io {

/// Makes `codec` follow the attributes by which netCDF packs numbers and marks gaps. They count in
/// any HDF5 file. Throws h5::Error if they make no sense.
void follow_netcdf_attributes(hid_t file, hid_t dataset, Codec& codec);

}  // namespace kinfill::io
