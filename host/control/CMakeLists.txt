pkg_check_modules(LO REQUIRED IMPORTED_TARGET liblo)

add_library(wfx_control STATIC control.c editor.c editor_compare.c editor_midi.c log_throttle.c
            midi.c midi_dispatch.c osc.c
            pedals.c router.c socket.c tap_tempo.c target.c wakeup.c watch.c)
target_link_libraries(wfx_control PUBLIC wfx_card PRIVATE PkgConfig::LO)
