add_library(wfx_test_device STATIC open.c)
target_link_libraries(wfx_test_device PUBLIC wfx_device)

# What any test that reaches OpenCL needs in its environment.
set(WFX_OPENCL_TEST_ENVIRONMENT
    POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/lsan.supp:print_suppressions=0
    CACHE INTERNAL "")

# Runs test_<name> with any further arguments on the stand-in CUDA driver, as test <test>.
function(wfx_add_standin_test test name)
  add_test(NAME ${test} COMMAND test_${name} ${ARGN})
  add_dependencies(test_${name} wfx_cuda_standin)
  set_tests_properties(${test} PROPERTIES ENVIRONMENT WFX_REQUIRE_GPU=1 ENVIRONMENT_MODIFICATION
                       LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/tests/cuda_driver)
endfunction()

# Runs the program test_<name>, which takes the arguments of open.h, on every GPU back end. A second
# argument replaces the word `small` that the Oclgrind run is given.
function(wfx_add_gpu_test name)
  set(small small)
  if(ARGC GREATER 1)
    set(small ${ARGN})
  endif()
  target_link_libraries(test_${name} PRIVATE wfx_test_device)
  add_test(NAME ${name}.opencl COMMAND test_${name} opencl)
  set_tests_properties(${name}.opencl PROPERTIES ENVIRONMENT "${WFX_OPENCL_TEST_ENVIRONMENT}")

  # Oclgrind and AddressSanitizer each insist on being the first library loaded.
  if(NOT WFX_SANITIZE)
    add_test(NAME ${name}.oclgrind COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/oclgrind.sh
                                           $<TARGET_FILE:test_${name}> opencl ${small})
  endif()
  if(WFX_HAVE_CUDA)
    if(TARGET wfx_cuda_standin)
      wfx_add_standin_test(${name}.cuda-standin ${name} cuda)
    endif()
    add_test(NAME ${name}.cuda COMMAND test_${name} cuda)
    # NVIDIA's driver maps memory into the gap that AddressSanitizer would protect.
    set_tests_properties(${name}.cuda PROPERTIES LABELS gpu SKIP_RETURN_CODE 77
                         ENVIRONMENT ASAN_OPTIONS=protect_shadow_gap=0)
  endif()
endfunction()
