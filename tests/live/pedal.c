#include "tests/live/pedal.h"

#include <math.h>
#include <poll.h>
#include <stdbool.h>
#include <unistd.h>

enum { TONE_PERIOD = 240 };

static bool read_message(pedal_message *out)
{
    return poll(&(struct pollfd){STDIN_FILENO, .events = POLLIN}, 1, 0) > 0 &&
           read(STDIN_FILENO, out, sizeof *out) == sizeof *out;
}

void pedal_play(float *tone, float *mark, uint32_t frames, pedal_sender *send, void *context)
{
    static pedal_message next;
    static uint32_t phase;
    for (uint32_t i = 0; i < frames; i++, phase++) {
        /* Half a frame off, so that no sample is 0. */
        if (tone)
            tone[i] = (float)(0.25 * sin(2 * M_PI * (phase % TONE_PERIOD + 0.5) / TONE_PERIOD));
        if (mark)
            mark[i] = 0;
    }
    for (uint32_t frame = 0; next.length || read_message(&next); next.length = 0) {
        if (next.delay_frames >= frames - frame) {
            next.delay_frames -= frames - frame;
            return;
        }
        frame += next.delay_frames;
        send(context, frame, next.bytes, next.length);
        if (mark)
            mark[frame] = 1;
    }
}
