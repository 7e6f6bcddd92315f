add_library(wfx_drivers STATIC)
target_link_libraries(wfx_drivers PUBLIC wfx_graph Threads::Threads)

# PortAudio.
pkg_check_modules(PORTAUDIO REQUIRED portaudio-2.0 alsa)
add_library(wfx_drift STATIC drift.c drift_loop.c)
target_link_libraries(wfx_drift PUBLIC wfx_base PRIVATE wfx_dsp)
target_sources(wfx_drivers PRIVATE portaudio.c portaudio_cards.c portaudio_library.c)
target_include_directories(wfx_drivers SYSTEM PRIVATE ${PORTAUDIO_INCLUDE_DIRS})
target_link_libraries(wfx_drivers PRIVATE wfx_drift)
