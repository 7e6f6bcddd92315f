if(NOT TARGET wfx_lv2)
  return()
endif()
add_executable(lv2_host lv2_host.c slot.c)
target_link_libraries(lv2_host PRIVATE wfx_abi PkgConfig::LILV Threads::Threads)
add_dependencies(lv2_host wfx_lv2)
# A sanitizer has an allocator and locks of its own.
if(NOT WFX_SANITIZE AND NOT WFX_SANITIZE_THREADS)
  target_sources(lv2_host PRIVATE ../realtime/audit.c)
  target_link_libraries(lv2_host PRIVATE wfx_test_support)
  target_compile_definitions(lv2_host PRIVATE AUDITED)
endif()

# The locale with a decimal comma, for which localedef exits with 1.
set(comma ${PROJECT_SOURCE_DIR}/tests/api/comma)
add_custom_command(
  TARGET lv2_host POST_BUILD
  COMMAND localedef --quiet -c -f ${comma}.charmap -i ${comma}.locale ./comma || test -s comma/LC_NUMERIC
  VERBATIM)
