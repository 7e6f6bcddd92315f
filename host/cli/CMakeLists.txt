add_executable(warpfx
  main.c help.c options.c

  # What several commands share.
  buses.c card_choice.c chain.c delivery.c output.c phrases.c plugin_guard.c plugin_states.c
  plugin_trial.c print.c progress.c same_plans.c sides.c signals.c subprocess.c table.c terminal.c

  # The commands.
  ab/ab.c ab/speed.c
  batch.c batch_summary.c
  bench/bench.c bench/search.c bench/times.c bench/trial.c
  check/check.c check/linearity.c check/measure.c check/paths.c check/probe.c check/report.c
  check/run.c
  compare/compare.c compare/comparison.c compare/findings.c compare/input.c compare/outputs.c
  compare/verdict.c
  info/info.c info/acoustics.c info/amp_model.c info/params.c info/plugin.c info/sound.c
  list/list.c list/absent_gpus.c list/backends.c list/plugin_cache.c list/plugins.c
  live/live.c live/chains.c live/watchdog.c live/io_setup.c live/midi_input.c live/session.c
  live/map.c live/setlist.c live/ui.c live/view.c
  measure/measure.c measure/play.c measure/result.c
  render.c)
target_compile_definitions(warpfx PRIVATE WFX_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpfx PRIVATE
  wfx_analysis wfx_batch wfx_card wfx_control wfx_device wfx_effects wfx_api wfx_io wfx_plugins
  wfx_graph wfx_measure wfx_page wfx_render wfx_report wfx_sandbox_server wfx_simd
  PkgConfig::JANSSON PkgConfig::SNDFILE)
set_target_properties(warpfx PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
