pkg_check_modules(JACK REQUIRED IMPORTED_TARGET jack)

add_executable(jack_probe jack_probe.c)
target_link_libraries(jack_probe PRIVATE PkgConfig::JACK)
