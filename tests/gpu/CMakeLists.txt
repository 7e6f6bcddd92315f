wfx_add_test(shared_banks)
