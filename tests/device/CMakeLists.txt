add_library(wfx_test_device STATIC open.c)
target_link_libraries(wfx_test_device PUBLIC wfx_device)

# What any test that reaches OpenCL needs in its environment.
set(WFX_POCL_CACHE ${PROJECT_BINARY_DIR}/pocl-cache CACHE PATH "Where PoCL keeps compiled kernels")
set(WFX_OPENCL_TEST_ENVIRONMENT
    ${WFX_TEST_CACHE}
    POCL_CACHE_DIR=${WFX_POCL_CACHE}
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/lsan.supp:print_suppressions=0
    CACHE INTERNAL "")

# Runs the program test_<name>, which takes the arguments of open.h, on every GPU back end. With
# NO_SMALL_CASE, Oclgrind leaves it out.
function(wfx_add_gpu_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg NO_SMALL_CASE "" "")
  target_link_libraries(test_${name} PRIVATE wfx_test_device)
  # Under sanitizers, as under Oclgrind, only the small cases are affordable.
  set(size "")
  if(WFX_SANITIZE AND NOT arg_NO_SMALL_CASE)
    set(size small)
  endif()
  add_test(NAME ${name}.opencl COMMAND test_${name} opencl ${size})
  set_tests_properties(${name}.opencl PROPERTIES ENVIRONMENT "${WFX_OPENCL_TEST_ENVIRONMENT}")

  # Oclgrind does its own checking, so a sanitized build would only repeat it.
  if(NOT WFX_SANITIZE AND NOT arg_NO_SMALL_CASE)
    add_test(NAME ${name}.oclgrind COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/oclgrind.sh
             $<TARGET_FILE:test_${name}> opencl small)
    set_tests_properties(${name}.oclgrind PROPERTIES LABELS extended ENVIRONMENT ${WFX_TEST_CACHE})
  endif()
  wfx_add_cuda_test(${name} STANDIN_ARGS cuda ${size} NVIDIA_ARGS cuda)
endfunction()

wfx_add_test_program(device)
wfx_add_gpu_program(test_device contract contract.cl)
wfx_add_gpu_test(device)

wfx_add_test(opencl_quirks LIBRARIES wfx_device)
target_include_directories(test_opencl_quirks SYSTEM PRIVATE ${WFX_OPENCL_INCLUDE})
target_link_options(test_opencl_quirks PRIVATE LINKER:--wrap=dlsym)
set_tests_properties(opencl_quirks PROPERTIES ENVIRONMENT "${WFX_OPENCL_TEST_ENVIRONMENT}")

wfx_add_test_program(gauge)
wfx_add_gpu_test(gauge NO_SMALL_CASE)

wfx_add_test_program(timeout)
wfx_add_gpu_test(timeout NO_SMALL_CASE)

wfx_add_test(block_wait LIBRARIES wfx_device)
target_link_options(test_block_wait PRIVATE LINKER:--wrap=nanosleep)

# PoCL would really fill these buffers, so this is for CUDA alone.
wfx_add_test_program(large_offsets SOURCES ../gpu/convolver_job.c ../gpu/rig.c
                     LIBRARIES wfx_effects wfx_context wfx_base wfx_test_device)
wfx_add_cuda_test(large_offsets STANDIN_ARGS cuda NVIDIA_ARGS cuda)
if(WFX_HAVE_CUDA)
  set_tests_properties(large_offsets.cuda PROPERTIES RUN_SERIAL ON) # it takes most of a GPU
endif()

wfx_add_test_program(cuda_fork LIBRARIES wfx_test_api_rig wfx_api wfx_test_device)
wfx_add_cuda_test(cuda_fork)

wfx_add_test_program(faulty LIBRARIES wfx_test_device)
wfx_add_gpu_program(test_faulty faulty faulty.cl)
function(wfx_expect_oclgrind_finding kernel finding)
  add_test(NAME oclgrind-catches-${kernel} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/oclgrind.sh
           $<TARGET_FILE:test_faulty> opencl ${kernel})
  set_tests_properties(oclgrind-catches-${kernel} PROPERTIES LABELS extended
                       PASS_REGULAR_EXPRESSION "${finding}.*Oclgrind found errors")
endfunction()
if(NOT WFX_SANITIZE)
  wfx_expect_oclgrind_finding(race "data race")
  wfx_expect_oclgrind_finding(overrun "Invalid write")
endif()
