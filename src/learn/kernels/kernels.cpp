#include "learn/kernels/kernels.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learn/kernels/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "learn/kernels/kriging-inl.hpp"
#include "learn/kernels/mixture-inl.hpp"

#if HWY_ONCE
namespace kinfill::learn {

Kernels kernels_for([[maybe_unused]] std::string_view isa) {
#define KINFILL_KERNELS(space) \
  { space::condition, space::accumulate, space::maximise, space::krige, space::differentiate }
#if HWY_TARGETS & HWY_AVX2
  if (isa.starts_with("avx")) return KINFILL_KERNELS(N_AVX2);  // Lanes fill no wider vector.
#endif
#if HWY_TARGETS & HWY_SSE4
  if (isa == "sse4") return KINFILL_KERNELS(N_SSE4);
#endif
  return KINFILL_KERNELS(HWY_NAMESPACE);
#undef KINFILL_KERNELS
}

}  // namespace kinfill::learn
#endif
