add_library(wfx_plan STATIC buffers.c call_length.c choose_backend.c fit_calls.c merge.c open_gpu.c
            place.c planner.c signals.c split.c)
target_link_libraries(wfx_plan PUBLIC wfx_run PRIVATE wfx_dsp)
