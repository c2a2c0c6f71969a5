cmake_minimum_required(VERSION 3.20)
project(kinfill_examples CXX)

find_package(kinfill REQUIRED COMPONENTS mpi)

add_executable(in_memory in_memory.cpp)
target_link_libraries(in_memory PRIVATE kinfill::kinfill)

add_executable(model model.cpp)
target_link_libraries(model PRIVATE kinfill::kinfill)

add_executable(distributed distributed.cpp)
target_link_libraries(distributed PRIVATE kinfill::mpi)
