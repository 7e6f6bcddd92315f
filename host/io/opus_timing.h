/* Compares the positions on the pages of an Ogg Opus stream with the packets that they hold. */
#ifndef WFX_IO_OPUS_TIMING_H
#define WFX_IO_OPUS_TIMING_H

#include <ogg/ogg.h>
#include <stdbool.h>

typedef struct wfx_opus_timing {
    bool starts_late; /* its first packet is not at 0, as after a cut or in a broadcast */
    bool overlaps;    /* a page begins before the last one ended, as times in ms can make it */
    unsigned packets;
    int packet_frames; /* of the one that is being read; all frames are at 48 kHz */
    int64_t position;  /* at the end of the last page with sound, or 0 */
} wfx_opus_timing;

/* Give a zeroed one each page of the stream, from its first. */
void wfx_opus_timing_add(wfx_opus_timing *timing, const ogg_page *page);

#endif
