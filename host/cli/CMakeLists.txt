pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)

add_executable(warpfx
  ab.c ab_speed.c compare.c comparison.c comparison_files.c findings.c sides.c verdict.c
  batch.c bench.c bench_search.c bench_times.c bench_trial.c
  chain.c check.c guard.c help.c info.c list.c live.c main.c options.c output.c patch.c print.c
  progress.c render.c signals.c terminal.c view.c
  live_chains.c
  check_paths.c check_run.c
  isolate.c params.c plugins_info.c plugins_list.c plugins_try.c shield.c)
target_compile_definitions(warpfx PRIVATE WFX_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpfx PRIVATE wfx_card wfx_control wfx_engine wfx_effects wfx_preset wfx_io
                                     wfx_plugins wfx_device wfx_simd PkgConfig::JANSSON)
target_link_libraries(warpfx PRIVATE wfx_analysis wfx_batch wfx_report PkgConfig::SNDFILE)
set_target_properties(warpfx PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
