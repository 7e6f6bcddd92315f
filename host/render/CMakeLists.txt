add_library(wfx_render STATIC levels.c loudness.c render.c replay.c)
target_link_libraries(wfx_render PUBLIC wfx_api PRIVATE wfx_analysis wfx_dsp)
