pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET nettle)

add_library(wfx_report STATIC
  curves.c document.c envelope.c excerpt.c report.c response.c sound.c spectrogram.c)
target_link_libraries(wfx_report
  PUBLIC wfx_analysis PkgConfig::JANSSON
  PRIVATE wfx_dsp wfx_io PkgConfig::EBUR128 PkgConfig::NETTLE PkgConfig::SNDFILE
          PkgConfig::SOXR)

# The files of a page become two strings in document.c, which puts the data between them.
function(read_page_file name variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  file(READ page/${name} text)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

function(generate_string name text)
  string(HEX "${text}" hex)
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  file(GENERATE OUTPUT ${name}.inc CONTENT "\"${escaped}\"\n")
endfunction()

# A page is index.html around its own body. Its modules are joined into one, each after those that
# it imports.
function(generate_page name)
  cmake_parse_arguments(PARSE_ARGV 1 own "" "" "STYLES;MODULES")
  set(script "")
  foreach(module IN ITEMS data format dom scale plot ${own_MODULES} ${name})
    read_page_file(${module}.js text)
    string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
    string(REPLACE "\nexport " "\n" text "${text}")
    string(APPEND script "${text}\n")
  endforeach()
  set(style "")
  foreach(sheet IN ITEMS theme page plot ${own_STYLES})
    read_page_file(${sheet}.css text)
    string(APPEND style "${text}\n")
  endforeach()
  read_page_file(${name}.html body)
  read_page_file(index.html page)
  string(REPLACE "<!-- BODY -->\n" "${body}" page "${page}")
  string(REPLACE "/* STYLE */" "${style}" page "${page}")
  string(REPLACE "/* SCRIPT */" "${script}" page "${page}")
  string(REGEX MATCH "^(.*)/\\* DATA \\*/(.*)$" page "${page}")
  generate_string(${name}_before_data "${CMAKE_MATCH_1}")
  generate_string(${name}_after_data "${CMAKE_MATCH_2}")
endfunction()

generate_page(comparison MODULES speed summary waveforms spectrum heatmap spectrograms decay audio
                                 player transport abx)
generate_page(response STYLES response MODULES headroom curves outputs)
generate_page(sound STYLES response sound MODULES curves heatmap octaves signal levels)
target_include_directories(wfx_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
