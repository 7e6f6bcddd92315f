wfx_add_test(head LIBRARIES wfx_test_fixtures)
