wfx_add_test(head LIBRARIES wfx_test_fixtures)

wfx_add_test_program(turning LIBRARIES wfx_test_api_rig)
add_test(NAME turning.cpu COMMAND test_turning cpu)
wfx_test_on_arm(turning.cpu)
wfx_add_gpu_test(turning NO_SMALL_CASE)
set_tests_properties(turning.opencl PROPERTIES LABELS extended)
