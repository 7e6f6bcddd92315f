target_sources(wfx_plugins PRIVATE child.c exchange.c main_thread.c message.c path.c remote.c supervisor.c)
target_compile_definitions(wfx_plugins PRIVATE WFX_VERSION="${PROJECT_VERSION}")

# The child's side, which only the program has.
add_library(wfx_sandbox_server STATIC EXCLUDE_FROM_ALL audio_thread.c server.c)
target_link_libraries(wfx_sandbox_server PUBLIC wfx_plugins)
