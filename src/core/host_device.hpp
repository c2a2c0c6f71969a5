#pragma once

/// Marks a function that the CUDA kernels call too, so that the CPU and the GPU run one source.
#ifdef __CUDACC__
#define KINFILL_HOST_DEVICE __host__ __device__
#else
#define KINFILL_HOST_DEVICE
#endif
