#pragma once

#include <hdf5.h>

namespace kinfill::io {

inline constexpr H5Z_filter_t kLzf = 32000;

/// Teaches HDF5 the LZF filter, which h5py has built in, so that its files need no plugin. It does
/// nothing in a build without liblzf.
void register_lzf();

}  // namespace kinfill::io
