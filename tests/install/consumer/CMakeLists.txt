cmake_minimum_required(VERSION 3.14...3.31)
project(consumer C)

include(FetchContent)
FetchContent_Declare(gpucore GIT_REPOSITORY "@URL@" GIT_TAG main)
FetchContent_MakeAvailable(gpucore)

add_executable(consumer main.c other_file.c)
target_link_libraries(consumer PRIVATE gpucore::gpucore)

add_executable(linked EXCLUDE_FROM_ALL main.c other_file.c)
target_link_libraries(linked PRIVATE gpucore::compiled)
