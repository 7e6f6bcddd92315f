pkg_check_modules(LILV REQUIRED IMPORTED_TARGET GLOBAL lilv-0>=0.24.10)

target_sources(wfx_plugins PRIVATE atoms.c controls.c features.c instance.c lv2.c plugin.c ports.c
                                   presets.c save.c state.c stderr_capture.c trace.c urids.c
                                   worker.c world.c)
target_link_libraries(wfx_plugins PRIVATE wfx_base PkgConfig::LILV ${CMAKE_DL_LIBS})
