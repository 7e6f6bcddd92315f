wfx_add_test(delay LIBRARIES wfx_test_instance)
