pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

add_library(wfx_graph STATIC
  automation.c builder.c builder_values.c controls.c document.c edit.c effects.c entry.c keys.c
  loader.c phrase.c preset.c preset_search.c reads.c routing.c settings.c spec.c value.c words.c
  yaml_nodes.c yaml_writer.c)
target_sources(wfx_graph PRIVATE midi_map.c value_text.c)
# The chain as it is open for a stream.
target_sources(wfx_graph PRIVATE crossover.c graph.c handover.c instance.c member_entry.c
  open_effect.c tail_length.c)
target_link_libraries(wfx_graph PUBLIC wfx_context PRIVATE PkgConfig::YAML)

# Each file in presets/ becomes a row of a table in preset_search.c: its name and its text.
file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/presets/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
set(rows "")
foreach(preset IN LISTS presets)
  cmake_path(GET preset STEM name)
  file(READ ${preset} hex HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" text "${hex}")
  string(APPEND rows "{\"${name}\", \"${text}\"},\n")
endforeach()
file(GENERATE OUTPUT builtin_presets.inc CONTENT "${rows}")
target_include_directories(wfx_graph PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
