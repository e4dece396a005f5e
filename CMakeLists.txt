cmake_minimum_required(VERSION 4.4)
project(iloo VERSION 0.3.0 DESCRIPTION "Finds outlier counts in RNA-seq matrices" LANGUAGES CXX)

option(ILOO_TESTS "Set up the tests; `cmake --build DIR --target check` builds and runs them" ON)
option(ILOO_STATIC_RUNTIME "Build its libraries and GCC's runtimes into iloo, which halves its start-up time" ON)
set(ILOO_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/CompilerSettings.cmake)

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 2.1 REQUIRED)
find_package(Eigen3 REQUIRED CONFIG)
find_package(fmt 9 REQUIRED)
# Its package and its target have had three names, and it is only headers.
find_path(MSGPACK_INCLUDE_DIR msgpack.hpp REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(OpenMP REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
include(cmake/FormatLibraries.cmake)

include(CheckCXXSourceCompiles)
include(CMakeDependentOption)
set(CMAKE_REQUIRED_LIBRARIES -static)
check_cxx_source_compiles("int main() {}" ILOO_CAN_LINK_STATICALLY)
unset(CMAKE_REQUIRED_LIBRARIES)
cmake_dependent_option(ILOO_PORTABLE "Also build a static binary, for the tarball" ON
  "ILOO_CAN_LINK_STATICALLY;ILOO_FORMATS_ARE_STATIC;ILOO_STATIC_RUNTIME;NOT ILOO_SANITIZE" OFF)

add_subdirectory(src)
include(cmake/Install.cmake)
if(ILOO_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
