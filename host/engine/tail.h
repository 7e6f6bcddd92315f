/* Ends a tail of unknown length where the sound does. */
#ifndef WFX_ENGINE_TAIL_H
#define WFX_ENGINE_TAIL_H

#include "host/io/writer.h"

/* A tail is over once it has been silent for so long. Any shorter gap may be one between echoes. */
enum { WFX_TAIL_GAP_SECONDS = 10 };

/* Whether any sample is above -120 dBFS. [audio-thread] */
bool wfx_bus_sounds(wfx_bus bus, size_t frames);

/* Stands before a writer, and holds silence back until sound follows it. Frames count from the
 * start of the output. */
typedef struct wfx_tail {
    wfx_writer *writer;
    uint64_t gap_frames;
    uint64_t position;
    uint64_t sound_end, cap_end; /* unknown until the input has ended */
    wfx_bus held;                /* of gap_frames, and the owner's to allocate and release */
    size_t held_frames;
    bool ended, cut;
} wfx_tail;

/* Takes the next frames. It writes what it held if they sound, and leaves in *frames how many of
 * them the caller is to write next. Errors: those of the writer. */
wfx_status wfx_tail_pass(wfx_tail *tail, wfx_bus bus, size_t *frames, wfx_error *err);

#endif
