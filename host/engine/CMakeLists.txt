add_library(wfx_engine STATIC
  chain.c chain_plan.c choice.c conduct.c crew.c crossover.c early_rack.c fit.c live.c live_audio.c
  live_change.c live_match.c live_pair.c live_planner.c mix_self_test.c offer.c planner.c rack.c
  render.c self_tests.c services.c tail.c twin.c voice.c
  nodes/blend.c nodes/concealer.c nodes/convert.c nodes/deferred.c nodes/deferred_work.c
  nodes/delay.c nodes/effect.c nodes/gpu_transfer.c nodes/mixer.c nodes/node.c nodes/offload.c
  nodes/parts.c nodes/reblock.c nodes/screen.c nodes/series.c)
target_link_libraries(wfx_engine
  PUBLIC wfx_base wfx_context wfx_device wfx_io wfx_graph
  PRIVATE wfx_dsp wfx_gpu_programs PkgConfig::EBUR128)
