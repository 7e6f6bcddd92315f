pkg_check_modules(PORTAUDIO REQUIRED IMPORTED_TARGET portaudio-2.0)

add_library(wfx_card STATIC cards.c duplex.c jack.c level_match.c playback.c player.c realtime.c
                            recording.c sides.c)
target_link_libraries(wfx_card PUBLIC wfx_api wfx_io Threads::Threads
                               PRIVATE wfx_dsp wfx_graph PkgConfig::EBUR128 PkgConfig::PORTAUDIO)
