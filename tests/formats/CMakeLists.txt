# Builds a plugin as FILE, under this folder of the build.
function(wfx_add_format_fixture target file)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "" SUFFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
endfunction()

wfx_add_format_fixture(strict_lv2 lv2/fixtures.lv2/strict.so strict_lv2.c)
target_link_libraries(strict_lv2 PRIVATE PkgConfig::LILV)
wfx_add_format_fixture(late_lv2 lv2/fixtures.lv2/late.so late_lv2.c)
target_link_libraries(late_lv2 PRIVATE PkgConfig::LILV)
foreach(file manifest.ttl half.txt)
  configure_file(fixtures.lv2/${file} lv2/fixtures.lv2/${file} COPYONLY)
endforeach()

wfx_add_format_fixture(strict_clap clap/strict.clap strict_clap.c)
target_include_directories(strict_clap SYSTEM PRIVATE ${WFX_CLAP_INCLUDE_DIR})
target_link_libraries(strict_clap PRIVATE wfx_abi)

set(vst3_binaries Contents/${CMAKE_SYSTEM_PROCESSOR}-linux)
wfx_add_format_fixture(strict_vst3 vst3/strict.vst3/${vst3_binaries}/strict.so strict_vst3.c)
target_include_directories(strict_vst3 SYSTEM PRIVATE ${WFX_VST3_INCLUDE_DIR})
target_compile_options(strict_vst3 PRIVATE -fms-extensions)
target_link_libraries(strict_vst3 PRIVATE wfx_abi)

wfx_add_test(adapter SOURCES ../graph/round_trip.c LIBRARIES wfx_test_direct)
target_compile_definitions(test_adapter PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}"
                                                LADSPA="$<TARGET_FILE:ladspa_fixtures>")
add_dependencies(test_adapter strict_lv2 strict_clap ladspa_fixtures)

wfx_add_test(hosted_changes LIBRARIES wfx_test_fixtures)
target_compile_definitions(test_hosted_changes PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}"
                                                       LADSPA="$<TARGET_FILE:ladspa_fixtures>")
target_compile_definitions(test_hosted_changes PRIVATE PROGRAM="$<TARGET_FILE:warpfx>")
add_dependencies(test_hosted_changes strict_lv2 strict_clap strict_vst3 ladspa_fixtures warpfx)

wfx_add_test(vst3_curve LIBRARIES wfx_plugins)

wfx_add_test(formats_live LIBRARIES wfx_plugins)
target_compile_definitions(test_formats_live PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(test_formats_live strict_lv2 strict_clap strict_vst3)
# A sanitizer has an allocator and locks of its own.
if(NOT WFX_SANITIZE AND NOT WFX_SANITIZE_THREADS)
  target_sources(test_formats_live PRIVATE ../realtime/audit.c)
  target_compile_definitions(test_formats_live PRIVATE AUDITED)
endif()
set_tests_properties(formats_live PROPERTIES LABELS threads TIMEOUT 180)
add_dependencies(realtime_tests test_formats_live)

# Optional, because ./dev gpu-check builds the tests on machines that have only the bundle.
find_path(WFX_DPF_DIR distrho/DistrhoPluginMain.cpp PATHS /usr/share/dpf DOC "DPF's source")
if(NOT WFX_DPF_DIR)
  return()
endif()
# Copied into the build, where the linters do not look.
configure_file(${WFX_DPF_DIR}/distrho/DistrhoPluginMain.cpp dpf_main.cpp COPYONLY)
configure_file(${WFX_DPF_DIR}/utils/lv2-ttl-generator/lv2_ttl_generator.c dpf_describer.c COPYONLY)
set(dpf_sources dpf/echo.cpp ${CMAKE_CURRENT_BINARY_DIR}/dpf_main.cpp)
wfx_add_format_fixture(echo_clap clap/nested/echo.clap ${dpf_sources})
wfx_add_format_fixture(echo_lv2 lv2/echo.lv2/echo.so ${dpf_sources})
wfx_add_format_fixture(echo_vst3 vst3/nested/echo.vst3/${vst3_binaries}/echo.so ${dpf_sources})
target_compile_definitions(echo_vst3 PRIVATE DISTRHO_PLUGIN_TARGET_VST3)
target_compile_definitions(echo_clap PRIVATE DISTRHO_PLUGIN_TARGET_CLAP)
target_compile_definitions(echo_lv2 PRIVATE DISTRHO_PLUGIN_TARGET_LV2)
target_compile_definitions(test_formats_live PRIVATE DPF_CLAP="$<TARGET_FILE:echo_clap>")
add_dependencies(test_formats_live echo_clap)
add_executable(dpf_describer ${CMAKE_CURRENT_BINARY_DIR}/dpf_describer.c)
wfx_add_test(hosted_timing LIBRARIES wfx_test_fixtures)
target_compile_definitions(test_hosted_timing PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(test_hosted_timing echo_clap echo_lv2 echo_vst3 strict_clap)
foreach(target echo_clap echo_lv2 echo_vst3 dpf_describer)
  target_include_directories(${target} SYSTEM PRIVATE dpf ${WFX_DPF_DIR}/distrho)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  # Nearly all of it is DPF's code, so it is built quickly, without our warnings and sanitizers.
  set_target_properties(${target} PROPERTIES COMPILE_OPTIONS "-O0;-w" LINK_OPTIONS "")
endforeach()
add_custom_command(TARGET echo_lv2 POST_BUILD COMMAND dpf_describer ./echo.so > /dev/null
                   WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lv2/echo.lv2)
