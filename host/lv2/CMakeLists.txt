# warpfx.lv2, in build/lv2. It holds the whole library, so it can be copied anywhere.
set(bundle ${PROJECT_BINARY_DIR}/lv2/warpfx.lv2)
set(describer ${PROJECT_SOURCE_DIR}/packaging/lv2)

add_executable(wfx_describe_lv2 ${describer}/describe.c ${describer}/ports.c ${describer}/turtle.c)
target_link_libraries(wfx_describe_lv2 PRIVATE wfx_api)

file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/presets/*.yaml)
add_custom_command(
  OUTPUT descriptions.inc ${bundle}/manifest.ttl ${bundle}/warpfx.ttl ${bundle}/presets.ttl
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${bundle}/presets
  COMMAND ${CMAKE_COMMAND} -E make_directory ${bundle}/presets
  COMMAND ${CMAKE_COMMAND} -E copy ${presets} ${bundle}/presets
  COMMAND wfx_describe_lv2 descriptions.inc ${bundle} ${presets}
  DEPENDS wfx_describe_lv2 ${presets}
  VERBATIM)

add_library(wfx_lv2 MODULE chain.c control_thread.c controls.c messages.c plugin.c run.c state.c
                           descriptions.inc)
target_include_directories(wfx_lv2 PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(wfx_lv2 PRIVATE wfx_api PkgConfig::LILV Threads::Threads)
# Symbols are bound at once, and not by the first run(). GPU drivers cannot be unloaded, so it stays.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(wfx_lv2 PRIVATE LINKER:--version-script=${exports},--no-undefined
                                    LINKER:-z,now,-z,nodelete)
set_target_properties(wfx_lv2 PROPERTIES OUTPUT_NAME warpfx PREFIX "" LINK_DEPENDS ${exports}
                                         LIBRARY_OUTPUT_DIRECTORY ${bundle})
