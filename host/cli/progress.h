/* A progress bar on standard error, if that is a terminal. */
#ifndef WFX_CLI_PROGRESS_H
#define WFX_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct cli_progress {
    bool visible;
    uint64_t total_frames; /* or WFX_UNKNOWN_FRAMES */
    uint32_t rate_hz;
    double started_seconds, next_draw_seconds;
} cli_progress;

cli_progress cli_progress_start(uint64_t total_frames, uint32_t rate_hz, bool quiet);

/* Cheap enough for every block: it draws a few times a second. */
void cli_progress_show(cli_progress *progress, uint64_t frames_done);

void cli_progress_clear(const cli_progress *progress);

/* A job's callback, whose context is the bar. False once a signal is pending. */
bool cli_progress_advance(void *progress, uint64_t frames_done);

#endif
