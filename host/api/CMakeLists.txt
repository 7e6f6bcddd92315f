# The library as others link it: warpfx::warpfx (shared), warpfx::static, and warpfx::effect for
# the headers of the effect ABI. A checkout and an installed package give the same names.
add_library(wfx_api STATIC admit.c asset.c boundary.c config.c edit.c figures.c plugin_requests.c
            poll.c process.c processor.c replan.c)
target_sources(wfx_api PRIVATE log.c clips/batch.c clips/chain.c clips/gpu_finite.c
               clips/gpu_pass.c clips/gpu_signal.c clips/gpu_sounds.c clips/gpu_stages.c
               clips/host_pass.c clips/results.c clips/survey.c)
target_compile_definitions(wfx_api PRIVATE WFX_VERSION="${PROJECT_VERSION}")
target_link_libraries(wfx_api PUBLIC wfx_plan wfx_effects wfx_plugins wfx_io)

# Adds to `objects` those of one of our static libraries, and of all that it links.
function(wfx_collect_objects library)
  get_target_property(sources ${library} SOURCES)
  list(FILTER sources INCLUDE REGEX "^\\$<TARGET_OBJECTS:")
  list(APPEND objects $<TARGET_OBJECTS:${library}> ${sources})
  get_target_property(links ${library} LINK_LIBRARIES)
  list(FILTER links INCLUDE REGEX "^wfx_")
  list(REMOVE_ITEM links wfx_abi)
  foreach(link IN LISTS links)
    wfx_collect_objects(${link})
  endforeach()
  list(REMOVE_DUPLICATES objects)
  set(objects ${objects} PARENT_SCOPE)
endfunction()
set(objects "")
wfx_collect_objects(wfx_api)

# As flags, so that a user of the shared library needs none of their development packages.
pkg_check_modules(WFX_NEEDS REQUIRED sndfile flac libmpg123 ogg vorbis vorbisenc jansson soxr yaml-0.1
                                     libebur128 lilv-0 serd-0)
set(WFX_LINK_FLAGS ${WFX_NEEDS_LDFLAGS} -lm -ldl -pthread)
set(WFX_LINK_FLAGS ${WFX_LINK_FLAGS} PARENT_SCOPE)

add_library(wfx_shared SHARED ${objects})
add_library(wfx_static STATIC ${objects})
foreach(library wfx_shared wfx_static)
  add_dependencies(${library} wfx_api)
  target_link_libraries(${library} PRIVATE ${WFX_LINK_FLAGS})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME warpfx LINKER_LANGUAGE C
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(wfx_shared PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
set_target_properties(wfx_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                            LINK_DEPENDS ${exports})

add_library(wfx_effect INTERFACE)
target_link_libraries(wfx_effect INTERFACE m)

function(wfx_publish target name)
  add_library(warpfx::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/host/include>)
endfunction()
wfx_publish(wfx_shared warpfx)
wfx_publish(wfx_static static)
wfx_publish(wfx_effect effect)
