pkg_check_modules(LO REQUIRED IMPORTED_TARGET liblo)

add_library(wfx_control STATIC control.c log_throttle.c osc.c router.c target.c watch.c)
target_link_libraries(wfx_control PUBLIC wfx_card PRIVATE PkgConfig::LO)
