function(wfx_add_ladspa_fixture folder name)
  add_library(ladspa_${name} MODULE fixtures.c)
  target_include_directories(ladspa_${name} SYSTEM PRIVATE ${LADSPA_INCLUDE_DIR})
  target_compile_definitions(ladspa_${name} PRIVATE ${ARGN})
  set_target_properties(ladspa_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                                                  LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

wfx_add_ladspa_fixture(good fixtures)
wfx_add_ladspa_fixture(bad aborts ON_LOAD=abort)
wfx_add_ladspa_fixture(bad hangs ON_LOAD=hang_with_helper)
wfx_add_ladspa_fixture(slow slow ON_LOAD=load_slowly)

add_library(ladspa_slow_start MODULE slow_start.c)
target_include_directories(ladspa_slow_start SYSTEM PRIVATE ${LADSPA_INCLUDE_DIR})
target_link_libraries(ladspa_slow_start PRIVATE wfx_abi Threads::Threads)
set_target_properties(ladspa_slow_start PROPERTIES PREFIX "" OUTPUT_NAME slow_start
                                                   LIBRARY_OUTPUT_DIRECTORY good)

add_library(wfx_test_direct STATIC direct.c)
target_link_libraries(wfx_test_direct PUBLIC wfx_test_support wfx_plugins)

wfx_add_test(settling LIBRARIES wfx_api wfx_plugins)
set_tests_properties(settling PROPERTIES TIMEOUT 60)
target_compile_definitions(test_settling PRIVATE SLOW_START="$<TARGET_FILE:ladspa_slow_start>")
add_dependencies(test_settling ladspa_slow_start)

# A sanitizer has an allocator and locks of its own, so the audit is left out under one.
foreach(name plugins_live sandbox)
  if(WFX_SANITIZE OR WFX_SANITIZE_THREADS)
    wfx_add_live_test(${name})
  else()
    wfx_add_live_test(${name} SOURCES ../realtime/audit.c)
    target_compile_definitions(test_${name} PRIVATE AUDITED)
  endif()
  target_link_libraries(test_${name} PRIVATE wfx_card wfx_plugins)
  target_compile_definitions(test_${name} PRIVATE FIXTURES="$<TARGET_FILE:ladspa_fixtures>")
  add_dependencies(test_${name} ladspa_fixtures)
endforeach()
target_compile_definitions(test_sandbox PRIVATE PROGRAM="$<TARGET_FILE:warpfx>")
add_dependencies(test_sandbox warpfx)
add_test(NAME sandbox.slow COMMAND test_sandbox slow)
set_tests_properties(sandbox.slow PROPERTIES LABELS extended TIMEOUT 120)
