# Builds the stand-in driver, wfx_cuda_standin, with the kernels of every GPU program in the build.
# It needs python3, and nothing else that warpfx itself does not.
include(CheckSourceRuns)

set(here ${CMAKE_CURRENT_LIST_DIR})
set(sources access.c calls.c context.c fibers.c graphs.c launches.c memory.c modules.c streams.c
            switch.c)
list(TRANSFORM sources PREPEND ${here}/)
add_library(wfx_cuda_standin SHARED ${sources})
set_target_properties(wfx_cuda_standin PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(wfx_cuda_standin SYSTEM PRIVATE ${WFX_CUDA_INCLUDE})
target_compile_options(wfx_cuda_standin PRIVATE -ftls-model=initial-exec)
target_link_options(wfx_cuda_standin PRIVATE LINKER:-Bsymbolic-functions)
target_link_libraries(wfx_cuda_standin PRIVATE wfx_abi Threads::Threads)

# Without the instruction, each fma() is a call to libm, and those take most of the time.
check_source_runs(C "int main(void) { return !__builtin_cpu_supports(\"fma\"); }" WFX_HOST_HAS_FMA)

# Adds the translation of a PTX file to a target. The stand-in runs it in place of `image`.
function(wfx_translate_ptx target ptx image)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(GLOB translator ${folder}/ptx_to_c/*.py)
  add_custom_command(
    OUTPUT ${ptx}.c
    COMMAND python3 -B -m ptx_to_c ${ptx} ${image} ${ptx}.c
    DEPENDS ${ptx} ${image} ${translator}
    WORKING_DIRECTORY ${folder}
    VERBATIM)
  target_sources(${target} PRIVATE ${ptx}.c)
  # The translation checks its own accesses, and relies on C doing just what each line says.
  set(options -O1 -g0 -w -fno-sanitize=all -fwrapv -fno-strict-aliasing -ffp-contract=off
              $<$<BOOL:${WFX_HOST_HAS_FMA}>:-mfma>)
  set_source_files_properties(${ptx}.c PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()

function(wfx_add_standin_programs)
  add_library(wfx_standin_programs OBJECT)
  target_link_libraries(wfx_standin_programs PRIVATE wfx_abi)
  get_property(names GLOBAL PROPERTY WFX_GPU_PROGRAMS)
  foreach(name IN LISTS names)
    set(stem ${PROJECT_BINARY_DIR}/gpu/${name})
    add_dependencies(wfx_standin_programs wfx_gpu_program_${name})
    wfx_translate_ptx(wfx_standin_programs ${stem}.ptx ${stem}.fatbin)
    if(WFX_CUDA12_PTX)
      wfx_translate_ptx(wfx_standin_programs ${stem}.cuda12.ptx ${stem}.cuda12.ptx)
    endif()
  endforeach()
  target_sources(wfx_cuda_standin PRIVATE $<TARGET_OBJECTS:wfx_standin_programs>)
endfunction()
# Once every folder has added its programs.
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL wfx_add_standin_programs)
