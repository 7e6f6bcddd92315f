wfx_add_test(cgroup LIBRARIES wfx_base)
foreach(name scheduler cache)
  wfx_add_test(${name} LIBRARIES wfx_context)
  set_tests_properties(${name} PROPERTIES LABELS threads TIMEOUT 60)
endforeach()

add_library(wfx_test_fixtures STATIC fixtures.c processors.c)
target_link_libraries(wfx_test_fixtures PUBLIC wfx_effects wfx_api wfx_test_support
                      PRIVATE PkgConfig::SNDFILE)

wfx_add_test(planner LIBRARIES wfx_test_fixtures)

# With no arguments it tests the CPU.
wfx_add_test(chain LIBRARIES wfx_test_fixtures)
wfx_test_on_arm(chain)
wfx_add_gpu_test(chain)
wfx_add_test(dry_delay LIBRARIES wfx_test_api_rig)
