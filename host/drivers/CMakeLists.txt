pkg_check_modules(PORTAUDIO REQUIRED IMPORTED_TARGET portaudio-2.0)

add_library(wfx_drivers STATIC)
target_link_libraries(wfx_drivers PUBLIC wfx_graph Threads::Threads)

# PortAudio.
target_sources(wfx_drivers PRIVATE portaudio.c)
target_link_libraries(wfx_drivers PRIVATE PkgConfig::PORTAUDIO)
add_library(wfx_drift STATIC drift.c drift_loop.c)
target_link_libraries(wfx_drift PUBLIC wfx_base PRIVATE wfx_dsp)
