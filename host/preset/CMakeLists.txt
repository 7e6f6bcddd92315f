pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

add_library(wfx_preset STATIC
  builder.c builder_values.c controls.c document.c effects.c keys.c loader.c phrase.c preset.c
  reads.c recipe.c settings.c shelf.c value.c words.c yaml_nodes.c)
target_link_libraries(wfx_preset PUBLIC wfx_base PRIVATE PkgConfig::YAML)

# Each file in presets/ becomes a row of a table in shelf.c: its name and its text.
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
target_include_directories(wfx_preset PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
