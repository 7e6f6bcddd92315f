add_library(wfx_test_api_rig STATIC rig.c)
target_link_libraries(wfx_test_api_rig PUBLIC wfx_test_fixtures)

foreach(name api_sound api_edits api_graph api_apo api_tempo)
  wfx_add_test(${name} LIBRARIES wfx_test_api_rig warpfx::warpfx)
endforeach()

wfx_add_test_program(api_random LIBRARIES wfx_test_api_rig)
add_test(NAME api_random.cpu COMMAND test_api_random cpu)
wfx_add_gpu_test(api_random)

if(TARGET wfx_cuda_standin)
  wfx_add_test_program(api_standin LIBRARIES wfx_test_api_rig wfx_cuda_standin)
  wfx_add_standin_test(api_standin test_api_standin)
endif()

# A locale with a decimal comma and nothing else, for which omissions localedef exits with 1.
set(comma ${CMAKE_CURRENT_SOURCE_DIR}/comma)
add_custom_command(
  OUTPUT comma/LC_NUMERIC
  COMMAND localedef --quiet -c -f ${comma}.charmap -i ${comma}.locale ./comma || test -s comma/LC_NUMERIC
  DEPENDS comma.charmap comma.locale
  VERBATIM)
wfx_add_test(api_manners SOURCES comma/LC_NUMERIC LIBRARIES wfx_test_api_rig warpfx::warpfx)
set_tests_properties(api_manners PROPERTIES ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})

if(NOT WFX_SANITIZE AND NOT WFX_SANITIZE_THREADS)
  wfx_add_test(api_audit SOURCES ../realtime/audit.c LIBRARIES wfx_test_api_rig warpfx::warpfx)
endif()

wfx_add_live_test(api_faults)
target_link_libraries(test_api_faults PRIVATE wfx_test_api_rig wfx_api wfx_test_card)

add_executable(library_example ${PROJECT_SOURCE_DIR}/examples/library/echo.c)
target_link_libraries(library_example PRIVATE warpfx::static)
add_test(NAME api_example COMMAND library_example)
set_tests_properties(api_example PROPERTIES PASS_REGULAR_EXPRESSION "^0.000 s: 1.00\n0.250 s: 0.10\n$")

wfx_add_test(api_changes LIBRARIES wfx_test_api_rig warpfx::warpfx)

if(TARGET wfx_cuda_standin)
  wfx_add_test_program(api_clips LIBRARIES wfx_test_api_rig warpfx::warpfx wfx_cuda_standin)
  target_compile_definitions(test_api_clips PRIVATE WITH_CUDA)
  target_include_directories(test_api_clips SYSTEM PRIVATE ${WFX_CUDA_INCLUDE})
  wfx_add_standin_test(api_clips test_api_clips)
else()
  wfx_add_test(api_clips LIBRARIES wfx_test_api_rig warpfx::warpfx)
endif()
