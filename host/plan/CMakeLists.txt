add_library(wfx_plan STATIC buffers.c choose_backend.c merge.c place.c planner.c signals.c split.c)
target_link_libraries(wfx_plan PUBLIC wfx_run PRIVATE wfx_dsp)
