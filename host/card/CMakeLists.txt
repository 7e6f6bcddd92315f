# Only its headers are needed: the library is opened at run time.
pkg_check_modules(DBUS REQUIRED dbus-1)

add_library(wfx_card STATIC ab_pair.c cards.c duplex.c level_match.c monitor.c playback.c player.c
                            realtime.c recording.c rtkit.c setlist.c sides.c)
target_include_directories(wfx_card SYSTEM PRIVATE ${DBUS_INCLUDE_DIRS})
target_link_libraries(wfx_card PUBLIC wfx_api wfx_drivers wfx_io Threads::Threads
                               PRIVATE wfx_dsp wfx_graph PkgConfig::EBUR128)
