# Only the headers of these are needed: the libraries are opened at run time.
pkg_check_modules(JACK REQUIRED jack)
pkg_check_modules(PIPEWIRE REQUIRED libpipewire-0.3>=0.3.56)

add_library(wfx_drivers STATIC jack.c positions.c simulated.c pipewire/library.c
            pipewire/keep_alive.c pipewire/pipewire.c
            pipewire/properties.c pipewire/server.c pipewire/streams.c pipewire/linker.c)
target_sources(wfx_drivers PRIVATE raw_midi.c pipewire/midi_port.c)
target_include_directories(wfx_drivers SYSTEM PRIVATE ${JACK_INCLUDE_DIRS} ${PIPEWIRE_INCLUDE_DIRS})
target_link_libraries(wfx_drivers PUBLIC wfx_graph Threads::Threads)

# PortAudio.
pkg_check_modules(PORTAUDIO REQUIRED portaudio-2.0 alsa)
add_library(wfx_drift STATIC drift.c drift_loop.c)
target_link_libraries(wfx_drift PUBLIC wfx_base PRIVATE wfx_dsp)
target_sources(wfx_drivers PRIVATE portaudio.c portaudio_cards.c portaudio_library.c)
target_include_directories(wfx_drivers SYSTEM PRIVATE ${PORTAUDIO_INCLUDE_DIRS})
target_link_libraries(wfx_drivers PRIVATE wfx_drift)
