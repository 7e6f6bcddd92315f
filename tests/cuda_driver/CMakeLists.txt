option(WFX_CUDA_STANDIN "Test the CUDA back end on a stand-in driver too" ON)
if(NOT WFX_HAVE_CUDA OR NOT WFX_CUDA_STANDIN)
  return()
endif()
include(CheckSourceRuns)

add_library(wfx_cuda_standin SHARED calls.c context.c fibers.c graphs.c launches.c memory.c
            streams.c switch.c)
set_target_properties(wfx_cuda_standin PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(wfx_cuda_standin SYSTEM PRIVATE ${WFX_CUDA_INCLUDE})
target_compile_options(wfx_cuda_standin PRIVATE -ftls-model=initial-exec)
target_link_libraries(wfx_cuda_standin PRIVATE wfx_abi Threads::Threads)

# These link the stand-in, and so call it and read its counts directly. They also take its
# copy of the probes, as a second would break the one-definition rule.
wfx_add_gpu_program(wfx_cuda_standin probes probes.cl)
add_library(wfx_standin_rig STATIC rig.c)
target_include_directories(wfx_standin_rig SYSTEM PUBLIC ${WFX_CUDA_INCLUDE})
target_link_libraries(wfx_standin_rig PUBLIC wfx_cuda_standin wfx_test_support Threads::Threads)
wfx_add_test(standin_order LIBRARIES wfx_standin_rig)
wfx_add_test(standin_rules LIBRARIES wfx_standin_rig)
wfx_add_test(cuda_failures LIBRARIES wfx_standin_rig wfx_device)
wfx_add_test(cuda_graphs LIBRARIES wfx_standin_rig wfx_device)
set_tests_properties(standin_order standin_rules cuda_failures cuda_graphs
                     PROPERTIES ENVIRONMENT_MODIFICATION
                     LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:wfx_cuda_standin>)

# Gives the stand-in the C build of every GPU program, once the tests have added theirs.
function(wfx_add_standin_programs)
  get_property(names GLOBAL PROPERTY WFX_GPU_PROGRAMS)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Wrap.cmake)
  set(sources ${PROJECT_BINARY_DIR}/gpu/standin-programs.c)
  foreach(name IN LISTS names)
    set(stem ${PROJECT_BINARY_DIR}/gpu/${name})
    add_custom_command(
      OUTPUT ${stem}-standin.c
      COMMAND ${WFX_NVCC} ${WFX_NVCC_FLAGS} -arch=compute_75 -ptx ${stem}.cl -o ${stem}.ptx
      COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DSTEM=${stem} -DOUTPUT=${stem}-standin.c -P ${script}
      DEPENDS wfx_gpu_program_${name} $<TARGET_OBJECTS:wfx_gpu_program_${name}> ${script}
      VERBATIM)
    list(APPEND sources ${stem}-standin.c)
    target_sources(wfx_cuda_standin PRIVATE $<TARGET_OBJECTS:wfx_gpu_program_${name}>)
    string(APPEND declarations "extern const standin_program standin_${name};\n")
    string(APPEND entries "&standin_${name}, ")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/gpu/standin-programs.c CONTENT
       "#include \"tests/cuda_driver/standin.h\"\n${declarations}
const standin_program *const standin_programs[] = {${entries}NULL};\n")
  add_library(wfx_standin_programs OBJECT ${sources})
  target_link_libraries(wfx_standin_programs PRIVATE wfx_abi)
  # Kernels read floats as vectors, and nvcc has already judged their style.
  target_compile_options(wfx_standin_programs PRIVATE -fno-strict-aliasing -w)
  # Without the instruction, each fma() is a call to libm, and those take most of the time.
  check_source_runs(C "int main(void) { return !__builtin_cpu_supports(\"fma\"); }" WFX_HOST_HAS_FMA)
  if(WFX_HOST_HAS_FMA)
    target_compile_options(wfx_standin_programs PRIVATE -mfma)
  endif()
  target_sources(wfx_cuda_standin PRIVATE $<TARGET_OBJECTS:wfx_standin_programs>)
endfunction()
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}/tests CALL wfx_add_standin_programs)
