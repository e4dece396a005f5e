if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "iloo needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
    "`cmake/quickstart run` can fetch it from conda-forge.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Most of a file's compile time goes to the libraries' headers, which a batch of files reads only once.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile the sources in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20 CACHE STRING "Sources in a batch; 0 for all of a target")

add_compile_options(-Wall -Wextra -Wconversion -Wno-sign-conversion -Wshadow -Wno-psabi)

if(ILOO_SANITIZE)
  add_compile_options(-Og -g1 -fsanitize=${ILOO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${ILOO_SANITIZE})
endif()
