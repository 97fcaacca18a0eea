# The tests that need only a compiler and CMake, for macOS and MSVC. Those that need a device are skipped without one.
#   cmake -S tests/portable -B build && cmake --build build --config Release && ctest --test-dir build -C Release
cmake_minimum_required(VERSION 3.20)
project(portable C CXX)
enable_testing()
add_subdirectory(../.. gpucore)

set(CMAKE_CXX_STANDARD 11)
if(MSVC)
  add_compile_options(/W3 /sdl)
else()
  add_compile_options(-Wall -Wextra -pedantic -Werror)
endif()

function(add_program name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

set(consumer ../install/consumer)
add_program(in_c gpucore::gpucore ${consumer}/main.c ${consumer}/other_file.c)
add_program(in_cplusplus gpucore::gpucore ${consumer}/main.cpp ${consumer}/other_file.c)
add_program(compiled_once gpucore::compiled ${consumer}/main.c ${consumer}/other_file.c)
add_program(internals gpucore::gpucore internals.c)
add_test(NAME operations COMMAND internals operations)
set_tests_properties(operations PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200)
