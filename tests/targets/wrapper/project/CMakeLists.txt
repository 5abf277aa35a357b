cmake_minimum_required(VERSION 3.16)
project(count C CXX)

include(CheckCCompilerFlag)
include(CheckFunctionExists)
check_c_compiler_flag("-Werror -Wall" HAVE_WERROR)
check_function_exists(no_such_function HAVE_NONSENSE)
if(NOT HAVE_WERROR OR HAVE_NONSENSE OR NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "a probe gave the wrong answer")
endif()
add_compile_options(-Wall -Wextra -Werror)

add_library(count SHARED count.c)
target_precompile_headers(count PRIVATE count.h)
target_link_options(count PRIVATE -Wl,-z,defs -Wl,--version-script=${CMAKE_SOURCE_DIR}/count.map)

add_executable(harness harness.cc)
target_link_libraries(harness count -fsanitize=fuzzer)

add_executable(check check.c)
target_link_libraries(check count)
enable_testing()
add_test(check check)
