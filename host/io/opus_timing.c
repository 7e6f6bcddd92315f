#include "host/io/opus_timing.h"

enum { HEADER_PACKETS = 2, SEGMENTS_AT = 27, FULL_SEGMENT = 255 };

/* RFC 6716, section 3.1. */
static int frames_of_packet(const unsigned char *packet, int bytes)
{
    if (bytes == 0)
        return 0;
    const int config = packet[0] >> 3, code = packet[0] & 3;
    const int each = config < 12   ? (int[]){480, 960, 1920, 2880}[config % 4]
                     : config < 16 ? 480 << config % 2
                                   : 120 << config % 4;
    return each * (code == 0 ? 1 : code < 3 ? 2 : bytes > 1 ? packet[1] & 63 : 0);
}

/* Of the packets that end on it. */
static int64_t frames_of_page(wfx_opus_timing *timing, const ogg_page *page)
{
    int64_t frames = 0;
    const unsigned char *segment = page->body;
    bool continues = ogg_page_continued(page);
    for (long i = SEGMENTS_AT; i < page->header_len; segment += page->header[i++]) {
        if (!continues)
            timing->packet_frames = frames_of_packet(segment, page->header[i]);
        continues = page->header[i] == FULL_SEGMENT;
        if (!continues && ++timing->packets > HEADER_PACKETS)
            frames += timing->packet_frames;
    }
    return frames;
}

void wfx_opus_timing_add(wfx_opus_timing *timing, const ogg_page *page)
{
    const int64_t frames = frames_of_page(timing, page), end = ogg_page_granulepos(page);
    if (frames == 0 || end <= 0)
        return;
    /* The last page may end early, which gives the exact length. */
    if (timing->position == 0)
        timing->starts_late = end > frames;
    else if (end - frames < timing->position && !ogg_page_eos(page))
        timing->overlaps = true;
    timing->position = end;
}
