# Someone's project, which takes warpfx from the git repository at URL.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

include(FetchContent)
FetchContent_Declare(warpfx GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(warpfx)

foreach(library warpfx static)
  add_executable(echo_${library} ${warpfx_SOURCE_DIR}/examples/library/echo.c)
  target_link_libraries(echo_${library} PRIVATE warpfx::${library})
endforeach()

# warpfx leaves CPack to the top project. Its settings are borrowed here, to spare a second build.
if(WFX_INSTALL)
  get_directory_property(warpfx_VERSION DIRECTORY ${warpfx_SOURCE_DIR} DEFINITION PROJECT_VERSION)
  include(${warpfx_SOURCE_DIR}/cmake/Package.cmake)
endif()
