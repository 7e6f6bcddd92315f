add_library(wfx_engine STATIC
  chain.c choice.c planner.c rack.c render.c services.c
  nodes/blend.c nodes/convert.c nodes/effect.c nodes/mixer.c nodes/node.c nodes/offload.c
  nodes/reblock.c nodes/series.c)
target_link_libraries(wfx_engine
  PUBLIC wfx_base wfx_device wfx_io wfx_preset
  PRIVATE wfx_dsp wfx_gpu_programs)
