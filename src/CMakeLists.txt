function(kinfill_static_library name sources)
  add_library(kinfill_${name} STATIC ${sources})
  target_include_directories(kinfill_${name} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(kinfill_${name} PUBLIC ${ARGN})
endfunction()

# The part of io that knows no file format, and so needs no library.
set(sheet_sources access file hint number publication sheet)
list(TRANSFORM sheet_sources REPLACE .+ ${CMAKE_CURRENT_SOURCE_DIR}/io/\\0.cpp)

# One library for each folder. docs/design.md says which may use which.
function(kinfill_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(REMOVE_ITEM sources ${sheet_sources})
  list(FILTER sources EXCLUDE REGEX "/io/parquet/[^/]*$")
  kinfill_static_library(${name} "${sources}" ${ARGN})
endfunction()

# A library for other projects, with the layers below it hidden inside.
function(kinfill_shared_library target sources exported_name file_name)
  add_library(${target} SHARED ${sources})
  add_library(kinfill::${exported_name} ALIAS ${target})
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${exported_name} OUTPUT_NAME ${file_name}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
find_package(hwy 1.0 REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

kinfill_layer(core OpenMP::OpenMP_CXX fmt::fmt)
kinfill_layer(stats kinfill_core)
kinfill_layer(method kinfill_stats)
kinfill_layer(search kinfill_method hwy::hwy)
kinfill_layer(learn kinfill_method hwy::hwy)
kinfill_layer(impute kinfill_search kinfill_learn)
kinfill_layer(draw kinfill_learn)
kinfill_layer(series kinfill_learn)
kinfill_layer(censoring kinfill_method)
kinfill_layer(tune kinfill_impute)
kinfill_static_library(sheet "${sheet_sources}" kinfill_core)
kinfill_layer(schema kinfill_method kinfill_sheet ${UTF8PROC_LIBRARY})
target_include_directories(kinfill_schema SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
kinfill_layer(model kinfill_tune kinfill_schema kinfill_series kinfill_censoring kinfill_draw)
kinfill_layer(report kinfill_tune kinfill_schema)
# The kernels keep arrays of vectors, which needs a length known when compiling.
set(unused_targets HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)
target_compile_definitions(kinfill_search PRIVATE "HWY_DISABLED_TARGETS=(${unused_targets})")
target_compile_definitions(kinfill_learn PRIVATE
  "HWY_DISABLED_TARGETS=(${unused_targets}|HWY_AVX3|HWY_AVX3_DL)")
# Highway includes each of these once for each instruction set.
set_source_files_properties(search/kernels/kernels.cpp learn/kernels/kernels.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Unoptimised, these would make every sanitized test of the learned method crawl.
set_source_files_properties(learn/kernels/kernels.cpp PROPERTIES
  COMPILE_OPTIONS $<$<BOOL:${KINFILL_SANITIZE}>:-O1>)
# GCC's expression forwarding hoists a kernel's loads until its sums spill from the registers.
set_source_files_properties(search/kernels/kernels.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>)
# On Arm, Highway marks its vectors with this extension, though no kernel uses it. GCC will not
# inline them into std::array unless the whole file has it too.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set_property(SOURCE search/kernels/kernels.cpp learn/kernels/kernels.cpp APPEND PROPERTY
    COMPILE_OPTIONS -march=armv8-a+crypto)
endif()

kinfill_shared_library(kinfill_library "api/imputer.cpp;api/model.cpp" kinfill kinfill kinfill_model)
if(KINFILL_PYTHON)
  add_subdirectory(python)
endif()

if(NOT KINFILL_PROGRAM)
  return()
endif()

if(NOT KINFILL_PROGRAM STREQUAL AUTO)
  set(required REQUIRED)
endif()
find_package(HDF5 1.10.3 ${required} COMPONENTS C)
find_package(Boost 1.70 CONFIG ${required} COMPONENTS program_options)
find_package(nlohmann_json 3.9 ${required})
find_package(Threads REQUIRED)
find_path(DEFLATE_INCLUDE_DIR libdeflate.h ${required})
find_library(DEFLATE_LIBRARY deflate ${required})
find_package(ZLIB ${required})
find_package(LibArchive 3.3.3 ${required})
find_path(XXHASH_INCLUDE_DIR xxhash.h ${required})
foreach(found HDF5_FOUND Boost_FOUND nlohmann_json_FOUND DEFLATE_INCLUDE_DIR DEFLATE_LIBRARY
              ZLIB_FOUND LibArchive_FOUND XXHASH_INCLUDE_DIR)
  if(NOT ${found})
    message(WARNING "The kinfill command is left out, for want of ${found}; see docs/install.md")
    set(KINFILL_PROGRAM OFF PARENT_SCOPE)
    return()
  endif()
endforeach()

if(KINFILL_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3.0 REQUIRED COMPONENTS CXX)
  kinfill_layer(mpi kinfill_impute MPI::MPI_CXX)
  kinfill_shared_library(kinfill_mpi_library api/mpi.cpp mpi kinfill_mpi kinfill_mpi kinfill_model)
  target_link_libraries(kinfill_mpi_library PUBLIC MPI::MPI_CXX)
else()
  kinfill_layer(mpi kinfill_impute)
  target_include_directories(kinfill_mpi PUBLIC mpi/one_rank)
endif()
kinfill_layer(io kinfill_sheet HDF5::HDF5 ZLIB::ZLIB ${DEFLATE_LIBRARY} LibArchive::LibArchive
              ${CMAKE_DL_LIBS})
file(RELATIVE_PATH plugin_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/kinfill)
target_compile_definitions(kinfill_io PRIVATE KINFILL_PLUGIN_FOLDER="${plugin_folder}")
target_include_directories(kinfill_io SYSTEM PRIVATE ${DEFLATE_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(kinfill_io PUBLIC H5_USE_110_API) # Later releases keep it on request.
# glibc has iconv, but conda-forge and Spack may put GNU libiconv's header before its own.
find_library(ICONV_LIBRARY iconv)
if(ICONV_LIBRARY)
  target_link_libraries(kinfill_io PRIVATE ${ICONV_LIBRARY})
endif()
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf)
find_library(LZF_LIBRARY lzf)
if(LZF_INCLUDE_DIR AND LZF_LIBRARY)
  set_source_files_properties(io/hdf5/wrapper/lzf.cpp PROPERTIES
    COMPILE_DEFINITIONS KINFILL_HAS_LZF INCLUDE_DIRECTORIES ${LZF_INCLUDE_DIR})
  target_link_libraries(kinfill_io PRIVATE ${LZF_LIBRARY})
endif()
kinfill_layer(host kinfill_io)
kinfill_layer(job kinfill_mpi kinfill_model kinfill_host Threads::Threads)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(kinfill ${cli_sources})
target_link_libraries(kinfill PRIVATE
  kinfill_job kinfill_report Boost::program_options nlohmann_json::nlohmann_json)
target_compile_definitions(kinfill PRIVATE KINFILL_VERSION="${PROJECT_VERSION}")
set_target_properties(kinfill PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(KINFILL_PARQUET)
  add_subdirectory(io/parquet)
endif()
