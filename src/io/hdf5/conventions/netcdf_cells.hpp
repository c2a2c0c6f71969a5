#pragma once

#include "io/hdf5/codec.hpp"

namespace kinfill::io::netcdf {

/// Makes `codec` follow the attributes by which netCDF packs numbers and marks gaps. They count in
/// any HDF5 file. Throws h5::Error if they make no sense.
void follow_attributes(hid_t file, hid_t dataset, Codec& codec);

/// Those attributes must be of the cells' type. This rewrites them for integers that have become
/// float64, from the codec that followed them.
void widen_attributes(hid_t dataset, const Codec& codec);

}  // namespace kinfill::io::netcdf
