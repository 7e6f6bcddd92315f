pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET nettle)

add_library(wfx_report STATIC document.c envelope.c excerpt.c report.c spectrogram.c)
target_link_libraries(wfx_report
  PUBLIC wfx_analysis PkgConfig::JANSSON
  PRIVATE wfx_dsp wfx_io PkgConfig::EBUR128 PkgConfig::NETTLE PkgConfig::SNDFILE
          PkgConfig::SOXR)

# The files of page/ become two strings in document.c, which puts the data between them.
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

# The modules are joined into one, each after those that it imports.
set(script "")
foreach(module IN ITEMS data format dom scale plot speed summary waveforms spectrum spectrograms
                        decay audio player transport abx main)
  read_page_file(${module}.js text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "${text}\n")
endforeach()
read_page_file(page.css page_style)
read_page_file(plot.css plot_style)
read_page_file(index.html page)
string(REPLACE "/* STYLE */" "${page_style}\n${plot_style}" page "${page}")
string(REPLACE "/* SCRIPT */" "${script}" page "${page}")
string(REGEX MATCH "^(.*)/\\* DATA \\*/(.*)$" page "${page}")
generate_string(before_data "${CMAKE_MATCH_1}")
generate_string(after_data "${CMAKE_MATCH_2}")
target_include_directories(wfx_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
