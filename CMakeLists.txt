cmake_minimum_required(VERSION 3.18)
project(qdot VERSION 0.1.0 LANGUAGES C)

option(QDOT_TESTS "Build the tests" OFF)
option(QDOT_SANITIZE "Build with ASan and UBSan" OFF)
option(QDOT_WERROR "Treat warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -fno-math-errno)
add_link_options(-Wl,--as-needed)
if(QDOT_WERROR)
  add_compile_options(-Werror)
endif()
if(QDOT_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(TEXT REQUIRED IMPORTED_TARGET jansson libutf8proc)

# The library is every folder of src/ but the command's. A folder that needs more than its C files says so
# in a stage.cmake of its own.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "^${PROJECT_SOURCE_DIR}/src/(cli|mpi)/")
add_library(qdot_core STATIC ${library_sources})
target_include_directories(qdot_core PUBLIC include PRIVATE src)
target_link_libraries(qdot_core PUBLIC PkgConfig::TEXT m ${CMAKE_DL_LIBS})
set_source_files_properties(src/base/version.c PROPERTIES COMPILE_DEFINITIONS QDOT_VERSION="${PROJECT_VERSION}")

file(GLOB stages CONFIGURE_DEPENDS src/*/stage.cmake)
foreach(stage IN LISTS stages)
  include(${stage})
endforeach()

include(packaging/packaging.cmake)

if(QDOT_TESTS)
  enable_testing()
  include(tests/tests.cmake)
endif()
