add_library(kinfill_cuda STATIC)
target_link_libraries(kinfill_cuda PUBLIC kinfill_search)
if(NOT KINFILL_CUDA)
  target_sources(kinfill_cuda PRIVATE absent.cpp)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp kernels/*.cu)
list(FILTER sources EXCLUDE REGEX "/absent\\.cpp$")
target_sources(kinfill_cuda PRIVATE ${sources})

# The runtime is linked statically, so that the same build runs on nodes that have no GPU.
find_package(CUDAToolkit 12.5 REQUIRED)
target_link_libraries(kinfill_cuda PRIVATE CUDA::cudart_static)
# As on the CPU, a fused multiply-add would change a key's last bit.
target_compile_options(kinfill_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:
  --fmad=false --expt-relaxed-constexpr $<$<BOOL:${KINFILL_WERROR}>:-Werror=all-warnings>>)
