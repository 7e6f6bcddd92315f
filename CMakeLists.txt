cmake_minimum_required(VERSION 3.22)
project(warpfx VERSION 0.1.0 LANGUAGES C)

option(WFX_TESTS "Build the tests and benchmarks" OFF)
option(WFX_WERROR "Treat compiler warnings as errors" OFF)
option(WFX_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    -Wformat=2 -Wvla -fno-math-errno)
if(WFX_WERROR)
  add_compile_options(-Werror)
endif()
if(WFX_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Simd.cmake)
include(cmake/GpuPrograms.cmake)

# The effect ABI: all that the host and the effects know of each other.
add_library(wfx_abi INTERFACE)
target_include_directories(wfx_abi INTERFACE host/include ${PROJECT_SOURCE_DIR})
target_link_libraries(wfx_abi INTERFACE m)

add_subdirectory(kernels/cpu)
add_subdirectory(kernels/gpu)
add_subdirectory(effects)
add_subdirectory(host/base)
add_subdirectory(host/device)
add_subdirectory(host/io)
add_subdirectory(host/preset)
add_subdirectory(host/engine)
add_subdirectory(host/card)
add_subdirectory(host/control)
add_subdirectory(host/cli)

if(WFX_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
