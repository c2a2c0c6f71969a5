# One library for each folder. A folder may use only those declared before it.
function(kinfill_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(kinfill_${name} STATIC ${sources})
  target_include_directories(kinfill_${name} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(kinfill_${name} PUBLIC ${ARGN})
endfunction()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(hwy 1.0 REQUIRED)

kinfill_layer(table OpenMP::OpenMP_CXX fmt::fmt)
kinfill_layer(method kinfill_table)
kinfill_layer(search kinfill_method hwy::hwy)
kinfill_layer(impute kinfill_search)
# The kernels keep arrays of vectors, which needs a length known when compiling.
target_compile_definitions(kinfill_search PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# GCC's expression forwarding hoists a kernel's loads until its sums spill from the registers.
set_source_files_properties(search/kernels.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>)
