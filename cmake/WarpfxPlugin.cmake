# warpfx_add_plugin(<name> SOURCES <file>... [KERNELS <file.cl>...])
#
# Builds the module <name>.so. Each kernel file is embedded as OpenCL source, as a C build and, where
# nvcc is found, as CUDA code. For echo.cl, `#include "echo.cl.h"` declares the program `echo_cl`.
cmake_policy(VERSION 3.22)

function(warpfx_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;KERNELS")
  if(NOT ARG_SOURCES OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Write warpfx_add_plugin(${name} SOURCES file... [KERNELS file...])")
  endif()
  if(ARG_KERNELS AND NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "Kernels are built as C too; add C to the LANGUAGES of project()")
  endif()
  include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/GpuPrograms.cmake)

  add_library(${name} MODULE ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${WFX_ABI_TARGET} m)
  set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden
                                           CXX_VISIBILITY_PRESET hidden)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${name}-kernels)
  target_include_directories(${name} PRIVATE ${generated})
  set(declarations "")
  set(rows "")
  foreach(kernel IN LISTS ARG_KERNELS)
    cmake_path(GET kernel FILENAME file)
    string(MAKE_C_IDENTIFIER ${file} short)
    string(MAKE_C_IDENTIFIER ${name}_${file} unique)
    wfx_add_gpu_program(${name} ${unique} ${kernel} C_BUILD)
    file(CONFIGURE OUTPUT ${generated}/${file}.h CONTENT "#include <warpfx/gpu.h>
extern const wfx_gpu_program ${short} __asm__(\"wfx_gpu_${unique}\");\n")
    string(APPEND declarations "extern const wfx_gpu_program wfx_gpu_${unique};\n"
                               "extern const wfx_c_kernel wfx_c_kernels_${unique}[];\n")
    string(APPEND rows "{&wfx_gpu_${unique}, wfx_c_kernels_${unique}}, ")
  endforeach()
  if(ARG_KERNELS)
    file(CONFIGURE OUTPUT ${generated}/c_builds.c CONTENT "#include <warpfx/plugin.h>
${declarations}const wfx_c_build wfx_plugin_c_builds[] = {${rows}{0}};\n")
    target_sources(${name} PRIVATE ${generated}/c_builds.c)
  endif()
endfunction()
