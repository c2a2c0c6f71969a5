#include "search/kernels/kernels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "kinfill/error.hpp"
#include "method/key.hpp"
#include "search/join/pools.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "search/kernels/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "search/kernels/interval-inl.hpp"
#include "search/kernels/join-inl.hpp"
#include "search/kernels/product-inl.hpp"
#include "search/kernels/prune-inl.hpp"
#include "search/kernels/unfiltered-inl.hpp"

#if HWY_ONCE
namespace kinfill {

std::span<const Kernels> usable_kernels() {
  static const std::vector<Kernels> usable = [] {
    std::vector<Kernels> list;
#define KINFILL_KERNELS(name, space)                                               \
  Kernels {                                                                        \
    name, space::enter, space::prune, space::scan_intervals, space::scan_products, \
        space::scan_unfiltered, space::scan_eligible, space::join                  \
  }
    [[maybe_unused]] const std::int64_t supported = hwy::SupportedTargets();
#if HWY_TARGETS & HWY_AVX3
    if ((supported & HWY_AVX3) != 0) list.push_back(KINFILL_KERNELS("avx512", N_AVX3));
#endif
#if HWY_TARGETS & HWY_AVX2
    if ((supported & HWY_AVX2) != 0) list.push_back(KINFILL_KERNELS("avx2", N_AVX2));
#endif
#if HWY_TARGETS & HWY_SSE4
    if ((supported & HWY_SSE4) != 0) list.push_back(KINFILL_KERNELS("sse4", N_SSE4));
#endif
    list.push_back(KINFILL_KERNELS("portable", HWY_NAMESPACE));
#undef KINFILL_KERNELS
    return list;
  }();
  return usable;
}

const Kernels& find_kernels(std::string_view isa) {
  std::vector<std::string_view> names;
  for (const Kernels& kernels : usable_kernels()) {
    if (kernels.isa == isa) return kernels;
    names.push_back(kernels.isa);
  }
  throw InputError(fmt::format("this CPU cannot run the instruction set '{}'; choose from {}", isa,
                               fmt::join(names, ", ")));
}

}  // namespace kinfill
#endif
