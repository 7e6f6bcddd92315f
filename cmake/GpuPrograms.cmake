# Builds kernel sources into the program or a plugin. Sets WFX_HAVE_CUDA, WFX_CUDA12_PTX and
# WFX_CUDA_INCLUDE.
#
# CMake's own CUDA support wants the runtime library, which we never link: nvcc and cuda.h suffice.
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)

set(WFX_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO (if nvcc is found), ON or OFF")
set_property(CACHE WFX_CUDA PROPERTY STRINGS AUTO ON OFF)
set(WFX_CUDA_SM "" CACHE STRING "Build for this architecture alone, such as 90; empty for all")

# The -gencode flags for sm_75 up to the newest GPU that this nvcc knows. The kernels use nothing
# newer than sm_75, so one PTX serves all, and only ptxas runs for each.
function(wfx_cuda_architectures out)
  if(WFX_CUDA_SM)
    set(${out} -gencode=arch=compute_75,code=sm_${WFX_CUDA_SM} PARENT_SCOPE)
    return()
  endif()
  execute_process(COMMAND ${WFX_NVCC} --list-gpu-code OUTPUT_VARIABLE listing
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" known "${listing}")
  list(SORT known COMPARE NATURAL)
  set(flags "")
  set(served_major 0)
  foreach(sm IN LISTS known)
    # A cubin serves the later GPUs of its major version, but 8.6 doubled the float units.
    math(EXPR major "${sm} / 10")
    if(sm GREATER_EQUAL 75 AND (major GREATER served_major OR sm EQUAL 86))
      list(APPEND flags -gencode=arch=compute_75,code=sm_${sm})
      set(served_major ${major})
    endif()
  endforeach()
  set(${out} ${flags} -gencode=arch=compute_75,code=compute_75 PARENT_SCOPE)
endfunction()

# A driver loads no code from a later major version. So beside a toolkit of 13 or later, NVRTC 12
# makes PTX for the drivers of 12. A build for one GPU goes without, unless it is given WFX_NVRTC.
function(wfx_find_nvrtc)
  execute_process(COMMAND ${WFX_NVCC} --version OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  if(NOT text MATCHES "release ([0-9]+)" OR CMAKE_MATCH_1 LESS 13)
    return()
  endif()
  find_program(python python3 NO_CACHE)
  if(python AND NOT WFX_CUDA_SM AND NOT CMAKE_CROSSCOMPILING)
    file(GLOB toolkits /usr/local/cuda-12*/lib64)
    find_library(WFX_NVRTC libnvrtc.so.12 PATHS ${toolkits} DOC "NVRTC 12, or OFF")
  endif()
  if(WFX_NVRTC)
    set(WFX_CUDA12_PTX ON PARENT_SCOPE)
  else()
    message(STATUS "With no WFX_NVRTC, the kernels need a driver of CUDA ${CMAKE_MATCH_1} or later")
  endif()
endfunction()

set(WFX_HAVE_CUDA OFF)
set(WFX_CUDA12_PTX OFF)
if(WFX_CUDA)
  find_program(WFX_NVCC nvcc PATHS /usr/local/cuda/bin DOC "NVIDIA's CUDA compiler")
  if(WFX_NVCC)
    file(REAL_PATH ${WFX_NVCC} nvcc_file)
    cmake_path(GET nvcc_file PARENT_PATH nvcc_folder)
    find_path(WFX_CUDA_INCLUDE cuda.h HINTS ${nvcc_folder}/.. DOC "The folder of cuda.h"
              PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include
                            targets/sbsa-linux/include)
  endif()
  if(WFX_NVCC AND WFX_CUDA_INCLUDE)
    set(WFX_HAVE_CUDA ON)
    wfx_cuda_architectures(WFX_CUDA_ARCHITECTURES)
    wfx_find_nvrtc()
    set(WFX_NVCC_FLAGS "")
    if(WFX_WERROR)
      list(APPEND WFX_NVCC_FLAGS -Werror=all-warnings -Xptxas=--warn-on-spills,--warning-as-error)
    endif()
  elseif(NOT WFX_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "WFX_CUDA is ${WFX_CUDA}, but nvcc or cuda.h was not found; install the "
                        "CUDA Toolkit, or pass -DWFX_NVCC=/path/to/nvcc")
  endif()
endif()
message(STATUS "CUDA back end: ${WFX_HAVE_CUDA}")

# Once installed, this file has the dialect beside it.
set(WFX_DIALECT ${CMAKE_CURRENT_LIST_DIR}/dialect.h)
set(WFX_ABI_TARGET warpfx::effect)
if(NOT EXISTS ${WFX_DIALECT})
  cmake_path(SET WFX_DIALECT NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../kernels/gpu/dialect.h)
  set(WFX_ABI_TARGET wfx_abi)
endif()

# A plugin may be in any folder of another project.
foreach(variable WFX_HAVE_CUDA WFX_CUDA12_PTX WFX_NVCC_FLAGS WFX_CUDA_ARCHITECTURES WFX_DIALECT
                 WFX_ABI_TARGET)
  set(${variable} "${${variable}}" CACHE INTERNAL "")
endforeach()

# Adds `const wfx_gpu_program wfx_gpu_<name>`, built from one kernel source, to a target.
# C_BUILD embeds the kernels as C too. The global property WFX_GPU_PROGRAMS lists the names, and
# these files are in <binary dir>/gpu:
#
#   <name>.cl          the source with its includes inlined, which every compiler is given
#   <name>.ptx         what nvcc makes of it
#   <name>.fatbin      cubins that are assembled from that PTX, and the PTX itself
#   <name>.cuda12.ptx  what NVRTC 12 makes of it, if WFX_CUDA12_PTX is on
function(wfx_add_gpu_program target name source)
  cmake_parse_arguments(PARSE_ARGV 3 ARG C_BUILD "" "")
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  cmake_path(GET source FILENAME file)
  set(scripts ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(stem ${PROJECT_BINARY_DIR}/gpu/${name})
  add_custom_command(
    OUTPUT ${stem}.cl
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DDIALECT=${WFX_DIALECT}
            -DSOURCE=${source} -DOUTPUT=${stem}.cl -P ${scripts}/GpuInline.cmake
    DEPENDS ${source} ${scripts}/GpuInline.cmake
    DEPFILE ${stem}.cl.d
    VERBATIM)
  set(language -std=c++17 -arch=compute_75)
  set(fatbin "")
  set(cuda12_ptx "")
  if(WFX_HAVE_CUDA)
    set(fatbin ${stem}.fatbin)
    add_custom_command(
      OUTPUT ${stem}.ptx ${fatbin}
      COMMAND ${WFX_NVCC} ${WFX_NVCC_FLAGS} -x cu ${language} -ptx ${stem}.cl -o ${stem}.ptx
      COMMAND ${WFX_NVCC} ${WFX_NVCC_FLAGS} ${WFX_CUDA_ARCHITECTURES} -fatbin ${stem}.ptx -o ${fatbin}
      DEPENDS ${stem}.cl
      VERBATIM)
  endif()
  if(WFX_CUDA12_PTX)
    set(cuda12_ptx ${stem}.cuda12.ptx)
    add_custom_command(
      OUTPUT ${cuda12_ptx}
      COMMAND python3 ${scripts}/nvrtc_to_ptx.py ${WFX_NVRTC} ${stem}.cl ${cuda12_ptx} ${language}
      DEPENDS ${stem}.cl ${scripts}/nvrtc_to_ptx.py
      VERBATIM)
  endif()
  add_custom_command(
    OUTPUT ${stem}.c
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DLABEL=${file} -DSOURCE=${stem}.cl -DFATBIN=${fatbin}
            -DFATBIN_PTX=${stem}.ptx -DPTX=${cuda12_ptx} -DC_BUILD=${ARG_C_BUILD} -DOUTPUT=${stem}.c
            -P ${scripts}/GpuEmbed.cmake
    DEPENDS ${stem}.cl ${fatbin} ${cuda12_ptx} ${scripts}/GpuEmbed.cmake ${scripts}/GpuCBuild.cmake
    VERBATIM)

  add_library(wfx_gpu_program_${name} OBJECT ${stem}.c)
  target_link_libraries(wfx_gpu_program_${name} PRIVATE ${WFX_ABI_TARGET})
  if(ARG_C_BUILD)
    set_target_properties(wfx_gpu_program_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                             C_VISIBILITY_PRESET hidden)
    # This is the plugin's CPU path, whatever the build type; and kernels read floats as vectors.
    target_compile_options(wfx_gpu_program_${name} PRIVATE -O3 -fno-math-errno -fno-strict-aliasing)
  endif()
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:wfx_gpu_program_${name}>)
  set_property(GLOBAL APPEND PROPERTY WFX_GPU_PROGRAMS ${name})
endfunction()
