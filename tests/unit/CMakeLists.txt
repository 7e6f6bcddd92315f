wfx_add_test(pool LIBRARIES wfx_base)
set_tests_properties(pool PROPERTIES TIMEOUT 60)
