pkg_check_modules(MYSOFA REQUIRED IMPORTED_TARGET libmysofa)
wfx_add_test(head LIBRARIES wfx_test_fixtures PkgConfig::MYSOFA)
