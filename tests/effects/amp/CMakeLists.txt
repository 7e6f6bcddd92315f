wfx_add_test_program(amp_live LIBRARIES wfx_test_card wfx_test_amp_models wfx_simd)
add_test(NAME amp_live.cpu COMMAND test_amp_live cpu)
wfx_add_gpu_test(amp_live NO_SMALL_CASE)
