pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# The tests' own kernels need no tuning for each GPU, and PTX runs on all. But a driver older than
# nvcc refuses its PTX, so a build for one GPU has none.
if(NOT WFX_CUDA_SM)
  set(WFX_CUDA_ARCHITECTURES -gencode=arch=compute_75,code=compute_75)
endif()

add_library(wfx_test_support STATIC support/signals.c)
target_link_libraries(wfx_test_support PUBLIC wfx_abi PkgConfig::CMOCKA)

# Builds test_<name> from test_<name>.c and any further SOURCES.
function(wfx_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} test_${name}.c ${ARG_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${ARG_LIBRARIES} wfx_test_support)
endfunction()

# The tests that also run under qemu-user: build arm_tests, and run `ctest -L arm`.
add_custom_target(arm_tests)

# Each is a test of the current folder, named after its program and perhaps ending in .cpu.
function(wfx_test_on_arm)
  foreach(test IN LISTS ARGN)
    cmake_path(GET test STEM program)
    add_dependencies(arm_tests test_${program})
    set_property(TEST ${test} APPEND PROPERTY LABELS arm)
  endforeach()
endfunction()

# Builds test_<name>, and runs it as one test with no arguments. That of a kernel or an effect runs
# on ARM too, unless its name is followed by TOO_SLOW_FOR_QEMU, which is up to 150 times as slow.
function(wfx_add_test name)
  wfx_add_test_program(${ARGV})
  add_test(NAME ${name} COMMAND test_${name})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  if(folder MATCHES "^(kernels|effects)" AND NOT TOO_SLOW_FOR_QEMU IN_LIST ARGN)
    wfx_test_on_arm(${name})
  endif()
endfunction()

# Where the tests' GPUs are remembered, in place of the user's own cache.
set(WFX_TEST_CACHE XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache)

# The programs behind the label `gpu`.
add_custom_target(gpu_tests)

# Runs a command on the stand-in driver.
function(wfx_add_standin_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION
                       LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:wfx_cuda_standin>
                       ENVIRONMENT ${WFX_TEST_CACHE})
endfunction()

# Runs a command on NVIDIA's driver. It exits with 77 if there is no GPU.
function(wfx_add_nvidia_test name)
  if(WFX_HAVE_CUDA)
    add_test(NAME ${name} COMMAND ${ARGN})
    # NVIDIA's driver maps memory into the gap that AddressSanitizer would protect.
    set_tests_properties(${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77
                         ENVIRONMENT "ASAN_OPTIONS=protect_shadow_gap=0;${WFX_TEST_CACHE}")
  endif()
endfunction()

# Runs the program test_<name> on NVIDIA's driver and on the stand-in, also as a driver of CUDA 12.
function(wfx_add_cuda_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "NVIDIA_ARGS;STANDIN_ARGS")
  add_dependencies(gpu_tests test_${name})
  wfx_add_nvidia_test(${name}.cuda test_${name} ${ARG_NVIDIA_ARGS})
  if(NOT TARGET wfx_cuda_standin)
    return()
  endif()
  add_dependencies(test_${name} wfx_cuda_standin)
  wfx_add_standin_test(${name}.cuda-standin test_${name} ${ARG_STANDIN_ARGS})
  if(WFX_CUDA12_PTX)
    # The last of 12 takes the PTX of any NVRTC 12.
    wfx_add_standin_test(${name}.cuda12-standin test_${name} ${ARG_STANDIN_ARGS})
    set_tests_properties(${name}.cuda12-standin PROPERTIES LABELS extended
                         ENVIRONMENT "WFX_STANDIN_VERSION=12090;${WFX_TEST_CACHE}")
  endif()
endfunction()

add_subdirectory(cuda_driver)
add_subdirectory(device)
add_subdirectory(effects/plate)
add_subdirectory(effects/reverb)
add_subdirectory(effects/room)
add_subdirectory(fuzz)
add_subdirectory(gpu)
add_subdirectory(io)
add_subdirectory(kernels)
add_subdirectory(graph)
add_subdirectory(unit)
add_subdirectory(effects)
add_subdirectory(effects/amp)
add_subdirectory(effects/binaural)
add_subdirectory(effects/compressor)
add_subdirectory(effects/convolve)
add_subdirectory(effects/delay)
add_subdirectory(effects/eq)
add_subdirectory(realtime)
add_subdirectory(live)
add_subdirectory(api)
add_subdirectory(bench)
add_subdirectory(plugins)
add_subdirectory(formats)
add_subdirectory(native)
add_subdirectory(lv2)
