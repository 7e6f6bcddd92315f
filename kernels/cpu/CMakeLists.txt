add_library(wfx_simd STATIC simd.c)
target_link_libraries(wfx_simd PUBLIC wfx_abi)

add_subdirectory(pcm)
