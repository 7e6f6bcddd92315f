# Only its headers are needed: the library is opened at run time. Its structures differ between
# releases, so that is the release of these headers.
pkg_check_modules(WEBSOCKETS REQUIRED libwebsockets>=4.1)
file(STRINGS ${pkgcfg_lib_WEBSOCKETS_websockets} soname REGEX "^libwebsockets\\.so\\.[0-9]+$"
     LIMIT_COUNT 1)
string(REPLACE .so. "" package "${soname}")
set(WFX_WEBSOCKETS_PACKAGE ${package} CACHE INTERNAL "")

add_library(wfx_page STATIC
  analyser.c bands.c catalog.c comparison.c description.c editing.c endpoint.c files.c
  library.c mailboxes.c page.c plugin_list.c readings.c requests.c responses.c server.c
  status.c structure.c
  subscriber.c take.c undo_stack.c access.c websockets_library.c)
target_compile_definitions(wfx_page PRIVATE WFX_WEBSOCKETS_LIBRARY="${soname}")
target_include_directories(wfx_page SYSTEM PRIVATE ${WEBSOCKETS_INCLUDE_DIRS})
target_link_libraries(wfx_page PUBLIC wfx_control PkgConfig::JANSSON PRIVATE wfx_dsp)

# What the browser loads becomes the rows of a table in files.c.
file(GLOB files CONFIGURE_DEPENDS rack/*.html rack/*.js rack/*.css rack/*.svg)
set(rows "")
foreach(path IN LISTS files ITEMS ${PROJECT_SOURCE_DIR}/host/report/page/theme.css
                                  ${PROJECT_SOURCE_DIR}/host/report/page/dom.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  cmake_path(GET path FILENAME name)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  string(APPEND rows "{\"${name}\", \"${escaped}\"},\n")
endforeach()
file(GENERATE OUTPUT files.inc CONTENT "${rows}")
target_include_directories(wfx_page PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
