add_library(wfx_simd STATIC simd.c)
target_link_libraries(wfx_simd PUBLIC wfx_abi)

add_library(wfx_dsp STATIC dft.c resampler_pair.c resampling_filter.c true_peak.c)
wfx_add_simd_sources(wfx_dsp bus.c
                     exp_log.c fft.c fir.c mix.c modal.c multiply.c network.c neural.c
                     polyphase.c room.c)
target_link_libraries(wfx_dsp PUBLIC wfx_simd)

add_subdirectory(pcm)
