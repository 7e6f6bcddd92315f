pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)

add_executable(warpfx
  batch.c bench.c bench_search.c bench_times.c bench_trial.c
  chain.c check.c guard.c help.c info.c list.c live.c main.c options.c output.c patch.c print.c
  progress.c render.c signals.c terminal.c view.c)
target_compile_definitions(warpfx PRIVATE WFX_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpfx PRIVATE wfx_batch wfx_card wfx_control wfx_engine wfx_effects wfx_preset
                                     wfx_io wfx_device wfx_simd PkgConfig::JANSSON)
set_target_properties(warpfx PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
