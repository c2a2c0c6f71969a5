# These find Apache's own packages and conda-forge's, and also the copy within pyarrow.
find_path(PARQUET_INCLUDE_DIR parquet/file_reader.h REQUIRED)
find_library(PARQUET_LIBRARY parquet REQUIRED)
find_library(ARROW_LIBRARY arrow REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kinfill_parquet MODULE ${sources})
target_include_directories(kinfill_parquet SYSTEM PRIVATE ${PARQUET_INCLUDE_DIR})
target_link_libraries(kinfill_parquet PRIVATE
  kinfill_io ${PARQUET_LIBRARY} ${ARROW_LIBRARY} nlohmann_json::nlohmann_json)
# CMake would not remember a folder within the checkout, where the scripts put pyarrow.
cmake_path(GET PARQUET_LIBRARY PARENT_PATH arrow_folder)
set_target_properties(kinfill_parquet PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH ${arrow_folder})
add_dependencies(kinfill kinfill_parquet)
