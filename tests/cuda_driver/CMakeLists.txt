option(WFX_CUDA_STANDIN "Test the CUDA back end on a stand-in driver too" ON)
if(NOT WFX_HAVE_CUDA)
  return()
endif()

set(python python3 -B)
set(cases ${CMAKE_CURRENT_BINARY_DIR}/instruction_cases.ptx)
set(run_cases ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_instructions.py ${cases})
add_custom_command(
  OUTPUT ${cases}
  COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/instruction_cases.py ${cases}
  DEPENDS instruction_cases.py ptx_numbers.py
  VERBATIM)
add_custom_target(instruction_cases ALL DEPENDS ${cases})
add_dependencies(gpu_tests instruction_cases)
wfx_add_nvidia_test(instructions.cuda ${run_cases})

if(NOT WFX_CUDA_STANDIN)
  return()
endif()
include(Standin.cmake)

# Python cannot load a sanitized library.
if(NOT WFX_SANITIZE AND NOT WFX_SANITIZE_THREADS)
  add_library(translated_cases MODULE)
  add_dependencies(translated_cases instruction_cases)
  target_link_libraries(translated_cases PRIVATE wfx_cuda_standin wfx_abi)
  wfx_translate_ptx(translated_cases ${cases} ${cases})
  wfx_add_standin_test(instructions.cuda-standin ${run_cases} $<TARGET_FILE:translated_cases>)
  add_test(NAME translator COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_translator.py)
endif()

# These link the stand-in, and so call it and read its counts directly.
add_library(wfx_standin_rig STATIC rig.c)
wfx_add_gpu_program(wfx_standin_rig probes probes.cl)
target_include_directories(wfx_standin_rig SYSTEM PUBLIC ${WFX_CUDA_INCLUDE})
target_link_libraries(wfx_standin_rig PUBLIC wfx_cuda_standin wfx_test_support Threads::Threads)
foreach(name standin_memory standin_order standin_rules cuda_failures cuda_graphs cuda_pool)
  wfx_add_test_program(${name} LIBRARIES wfx_standin_rig wfx_device)
  wfx_add_standin_test(${name} test_${name})
endforeach()

wfx_add_test_program(live_blocks LIBRARIES wfx_test_api_rig wfx_cuda_standin)
wfx_add_standin_test(live_blocks test_live_blocks)

if(WFX_CUDA12_PTX)
  wfx_add_test_program(cuda_versions LIBRARIES wfx_standin_rig wfx_device)
  wfx_add_standin_test(cuda_versions test_cuda_versions)

  # The header of NVRTC's own version is beside it, in a toolkit and among NVIDIA's wheels.
  cmake_path(GET WFX_NVRTC PARENT_PATH folder)
  find_file(header cuda.h PATHS ${folder}/../include ${folder}/../../cuda_runtime/include
            NO_DEFAULT_PATH NO_CACHE)
  if(header)
    add_test(NAME cuda12_symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.sh
             $<TARGET_FILE:wfx_cuda_standin> ${header})
  endif()
endif()
