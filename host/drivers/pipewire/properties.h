/* How a stream presents itself to PipeWire and its session manager. */
#ifndef WFX_DRIVERS_PIPEWIRE_PROPERTIES_H
#define WFX_DRIVERS_PIPEWIRE_PROPERTIES_H

#include <spa/param/audio/raw.h>

#include "host/drivers/driver.h"
#include "host/drivers/pipewire/library.h"

/* For pw_stream_new(), which takes them over. NULL if there is no memory. */
struct pw_properties *wfx_pw_properties(const wfx_driver_options *options, const char *name,
                                        wfx_direction direction);

struct spa_audio_info_raw wfx_pw_format(const wfx_driver_options *options, wfx_direction direction);

/* Of the node that has the MIDI port, in the same way. */
struct pw_properties *wfx_pw_midi_properties(const wfx_driver_options *options, const char *name);

#endif
