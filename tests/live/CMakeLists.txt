pkg_check_modules(JACK REQUIRED IMPORTED_TARGET jack)

add_executable(jack_probe jack_probe.c)
target_link_libraries(jack_probe PRIVATE PkgConfig::JACK)

wfx_add_test(drift SOURCES tone_fit.c LIBRARIES wfx_drift)
# A sanitizer has an allocator of its own, and would take minutes over the hour.
if(NOT WFX_SANITIZE AND NOT WFX_SANITIZE_THREADS)
  target_sources(test_drift PRIVATE ../realtime/audit.c)
  target_compile_definitions(test_drift PRIVATE TEST_AUDITED)
  add_test(NAME drift.hour COMMAND test_drift hour)
  set_tests_properties(drift.hour PROPERTIES LABELS extended)
endif()

pkg_check_modules(ALSA REQUIRED IMPORTED_TARGET alsa)
add_library(paced_card MODULE paced_card.c)
target_compile_definitions(paced_card PRIVATE PIC) # for ALSA's version symbol
target_link_libraries(paced_card PRIVATE wfx_abi PkgConfig::ALSA)

pkg_check_modules(PIPEWIRE REQUIRED IMPORTED_TARGET libpipewire-0.3)
add_executable(pipewire_probe pipewire_probe.c)
target_link_libraries(pipewire_probe PRIVATE PkgConfig::PIPEWIRE)

add_executable(jack_pedal jack_pedal.c pedal.c)
target_link_libraries(jack_pedal PRIVATE wfx_abi PkgConfig::JACK m)
add_executable(pipewire_pedal pipewire_pedal.c pedal.c)
target_link_libraries(pipewire_pedal PRIVATE wfx_abi PkgConfig::PIPEWIRE m)
