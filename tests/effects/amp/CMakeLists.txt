wfx_add_test_program(amp_live LIBRARIES wfx_test_api_rig wfx_test_amp_models)
add_test(NAME amp_live.cpu COMMAND test_amp_live cpu)
wfx_add_gpu_test(amp_live NO_SMALL_CASE)

if(NOT WFX_SANITIZE AND NOT WFX_SANITIZE_THREADS)
  wfx_add_test(amp_audit SOURCES ../../realtime/audit.c
               LIBRARIES wfx_test_api_rig wfx_test_amp_models)
endif()
