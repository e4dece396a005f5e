include(CMakeFindDependencyMacro)
find_dependency(OpenMP)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/ilooTargets.cmake)
