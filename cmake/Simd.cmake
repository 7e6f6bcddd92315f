# Compiles sources once for a SIMD level and adds them to a target. See kernels/cpu/vector.h.
function(wfx_add_simd_level target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "LEVEL;LANES" "FLAGS;SOURCES")
  set(objects ${target}_${ARG_LEVEL})
  add_library(${objects} OBJECT ${ARG_SOURCES})
  target_link_libraries(${objects} PRIVATE wfx_abi)
  target_compile_definitions(${objects} PRIVATE WFX_LEVEL=${ARG_LEVEL} WFX_LANES=${ARG_LANES})
  # Strict C forbids fused multiply-adds unless asked.
  target_compile_options(${objects} PRIVATE -ffp-contract=fast ${ARG_FLAGS})
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
endfunction()

# Compiles sources for every SIMD level of the target processor.
function(wfx_add_simd_sources target)
  wfx_add_simd_level(${target} LEVEL baseline LANES 4 SOURCES ${ARGN})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    wfx_add_simd_level(${target} LEVEL avx2 LANES 8 FLAGS -mavx2 -mfma SOURCES ${ARGN})
    wfx_add_simd_level(${target} LEVEL avx512 LANES 16 SOURCES ${ARGN}
                       FLAGS -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
  endif()
endfunction()

# For tests: the AVX-512 level's 16-lane source in instructions that any processor runs.
function(wfx_add_portable_wide_sources target)
  wfx_add_simd_level(${target} LEVEL wide LANES 16 FLAGS -Wno-psabi SOURCES ${ARGN})
endfunction()
