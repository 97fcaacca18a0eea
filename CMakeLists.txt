# For CMake projects that take gpucore by FetchContent or add_subdirectory. gpucore's own programs are built by Meson.
cmake_minimum_required(VERSION 3.14...3.31)
project(gpucore VERSION 1.0.0 LANGUAGES C)

find_package(Threads REQUIRED)

add_library(gpucore INTERFACE)
add_library(gpucore::gpucore ALIAS gpucore)
target_include_directories(gpucore INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_features(gpucore INTERFACE c_std_99)
target_link_libraries(gpucore INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# Or the library, compiled once. It is built only for a project that links it.
add_library(gpucore_compiled STATIC EXCLUDE_FROM_ALL tools/library.c)
add_library(gpucore::compiled ALIAS gpucore_compiled)
set_target_properties(gpucore_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(gpucore_compiled INTERFACE GPUCORE_EXTERN)
target_link_libraries(gpucore_compiled PUBLIC gpucore)
