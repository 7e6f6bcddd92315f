add_library(wfx_card STATIC cards.c duplex.c level_match.c playback.c player.c realtime.c
                            recording.c sides.c)
target_link_libraries(wfx_card PUBLIC wfx_api wfx_drivers wfx_io Threads::Threads
                               PRIVATE wfx_dsp wfx_graph PkgConfig::EBUR128)
