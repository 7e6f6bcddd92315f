target_sources(wfx_plugins PRIVATE audio_thread.c child.c exchange.c message.c path.c remote.c
                                   server.c supervisor.c)
target_compile_definitions(wfx_plugins PRIVATE WFX_VERSION="${PROJECT_VERSION}")
