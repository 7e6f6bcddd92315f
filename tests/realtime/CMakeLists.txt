add_library(wfx_test_card STATIC card.c controller.c mock_device.c onepole.c scenes.c)
target_link_libraries(wfx_test_card PUBLIC wfx_test_fixtures wfx_control wfx_plugins)
add_library(wfx_mock_gpu OBJECT mock_gpu.c)
target_link_libraries(wfx_mock_gpu PRIVATE wfx_abi)

# A test of the live engine in which every GPU is mock_gpu.c. A callback that waited for a
# stalled device would wait for ever, hence the time limit.
function(wfx_add_live_test name)
  wfx_add_test(${name} ${ARGN} LIBRARIES wfx_test_card wfx_mock_gpu)
  target_link_options(test_${name} PRIVATE LINKER:--wrap=wfx_device_open,--wrap=wfx_run_self_test)
  foreach(path wfx_convolver_gpu wfx_stagger_gpu)
    # With debug information, GNU ld 2.40 crashes unless the wrapped variable is linked in too.
    target_link_options(test_${name} PRIVATE LINKER:--wrap=${path},--undefined=${path})
  endforeach()
  set_tests_properties(${name} PROPERTIES TIMEOUT 180)
endfunction()

wfx_add_live_test(live_exact)
wfx_add_live_test(live_faults)
target_link_options(test_live_faults PRIVATE LINKER:--wrap=wfx_partition_plan)
wfx_add_live_test(live_changes)
wfx_add_live_test(live_crossover)
wfx_add_live_test(live_pair)
wfx_add_live_test(live_plans)
target_link_options(test_live_plans PRIVATE LINKER:--wrap=wfx_scheduler_run)
wfx_add_live_test(live_restarts)
wfx_add_live_test(live_setlist)
wfx_add_live_test(live_midi)
wfx_add_live_test(live_sweeps)
wfx_add_live_test(live_threads)

# A sanitizer has an allocator and locks of its own, and makes system calls from any thread.
if(NOT WFX_SANITIZE AND NOT WFX_SANITIZE_THREADS)
  wfx_add_live_test(live_audit SOURCES audit.c)
  target_link_libraries(test_live_audit PRIVATE wfx_test_amp_models)
endif()

wfx_add_test_program(live_gpu LIBRARIES wfx_test_card)
wfx_add_gpu_test(live_gpu)

# What must be clean under ThreadSanitizer: build realtime_tests, and run `ctest -L threads`.
add_custom_target(realtime_tests DEPENDS test_live_changes test_live_threads test_live_restarts
                                         test_scheduler test_cache)
set_tests_properties(live_changes live_threads live_restarts PROPERTIES LABELS threads TIMEOUT 180)
