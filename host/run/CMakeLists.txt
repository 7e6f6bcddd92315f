add_library(wfx_run STATIC
  async.c async_work.c concealer.c delay.c effect.c events.c fallback.c gpu_transfer.c host_visit.c
  meters.c mix.c
  mix_self_test.c mixer.c nan_guard.c node.c parameters.c parts.c reblock.c resample.c runner.c
  schedule.c)
target_link_libraries(wfx_run PUBLIC wfx_graph PRIVATE wfx_dsp wfx_gpu_programs)
