# gcc vectorises a loop that clamps only if comparing may not trap.
add_compile_options(-ftree-vectorize -fno-trapping-math)

add_library(wfx_pcm STATIC pcm.c)
target_link_libraries(wfx_pcm PUBLIC wfx_simd)
wfx_add_simd_sources(wfx_pcm convert.c)
