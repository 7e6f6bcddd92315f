pkg_check_modules(PORTAUDIO REQUIRED IMPORTED_TARGET portaudio-2.0)

# Only the headers of these are needed: the libraries are opened at run time.
pkg_check_modules(JACK REQUIRED jack)
pkg_check_modules(PIPEWIRE REQUIRED libpipewire-0.3>=0.3.56)

add_library(wfx_drivers STATIC jack.c positions.c simulated.c pipewire/library.c
            pipewire/pipewire.c
            pipewire/properties.c pipewire/server.c pipewire/streams.c pipewire/wiring.c)
target_include_directories(wfx_drivers SYSTEM PRIVATE ${JACK_INCLUDE_DIRS} ${PIPEWIRE_INCLUDE_DIRS})
target_link_libraries(wfx_drivers PUBLIC wfx_graph Threads::Threads)

# PortAudio.
target_sources(wfx_drivers PRIVATE portaudio.c)
target_link_libraries(wfx_drivers PRIVATE PkgConfig::PORTAUDIO)
