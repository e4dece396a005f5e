find_package(GTest)
find_program(PYTEST NAMES pytest-3 pytest)
if(NOT GTest_FOUND OR NOT PYTEST)
  message(STATUS "The tests need GoogleTest and pytest; `cmake/quickstart test` installs them")
  return()
endif()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests ${test_sources} ${PROJECT_SOURCE_DIR}/src/cli/process/thread_count.cpp)
target_include_directories(unit_tests PRIVATE .)
target_compile_options(unit_tests PRIVATE -Og)  # quicker to build; the code under test stays optimised
target_link_libraries(unit_tests PRIVATE iloo_isal Boost::headers Eigen3::Eigen GTest::gtest_main)
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)

# Each directory's tests run the real binary.
function(add_pytest directory)
  add_test(NAME ${directory} COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${directory})
  set_tests_properties(${directory} PROPERTIES ENVIRONMENT
    "ILOO=$<TARGET_FILE:iloo>;ILOO_SANITIZE=${ILOO_SANITIZE};CXX=${CMAKE_CXX_COMPILER};PYTHONDONTWRITEBYTECODE=1")
endfunction()
add_pytest(cli)
if(NOT ILOO_SANITIZE)
  add_pytest(report)
  add_pytest(shipping)
endif()

add_custom_target(check COMMAND ${CMAKE_CTEST_COMMAND} --verbose --parallel 2 --no-tests=error
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR} DEPENDS iloo unit_tests USES_TERMINAL)

foreach(fuzzer fuzz_reader fuzz_reference fuzz_sheet fuzz_workbook)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND ILOO_SANITIZE MATCHES "fuzzer")
    add_executable(${fuzzer} fuzz/${fuzzer}.cpp)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${fuzzer} OBJECT fuzz/${fuzzer}.cpp)  # so that it is linted with the rest
  endif()
  target_include_directories(${fuzzer} PRIVATE .)
  target_link_libraries(${fuzzer} PRIVATE iloo_isal)
endforeach()
