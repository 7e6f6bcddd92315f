#include "host/cli/progress.h"

#include <math.h>
#include <string.h>

#include "host/base/clock.h"
#include "host/cli/phrases.h"
#include "host/cli/signals.h"
#include "host/cli/terminal.h"
#include "host/io/format.h"

#define ERASE_TO_END "\033[K"

enum { DRAWS_PER_SECOND = 10, SHORTEST_BAR = 10, LONGEST_BAR = 50 };

cli_progress cli_progress_start(uint64_t total_frames, uint32_t rate_hz, bool quiet)
{
    return (cli_progress){.visible = cli_terminal_can_erase() && !quiet,
                          .total_frames = total_frames,
                          .rate_hz = rate_hz,
                          .started_seconds = wfx_seconds()};
}

static wfx_phrase draw_bar(double fraction, double elapsed_seconds, int columns)
{
    wfx_phrase figures = {0}, line = {0};
    wfx_phrase_add(&figures, "%3d%%", (int)(100 * fraction));
    if (fraction > 0)
        wfx_phrase_add(&figures, "  %s left",
                       cli_clock_time(elapsed_seconds * (1 - fraction) / fraction).text);

    int cells = (int)fmin(LONGEST_BAR, columns - (int)strlen("[] 100%  0:00:00 left"));
    if (cells < SHORTEST_BAR)
        return figures;
    char bar[LONGEST_BAR + 1] = {0};
    memset(bar, '#', (size_t)(fraction * cells));
    wfx_phrase_add(&line, "[%-*s] %s", cells, bar, figures.text);
    return line;
}

void cli_progress_show(cli_progress *progress, uint64_t frames_done)
{
    if (!progress->visible)
        return;
    double now = wfx_seconds();
    if (now < progress->next_draw_seconds)
        return;
    progress->next_draw_seconds = now + 1.0 / DRAWS_PER_SECOND;

    int columns = cli_terminal_size().columns;
    wfx_phrase line = {0};
    if (progress->total_frames == WFX_UNKNOWN_FRAMES)
        wfx_phrase_add(&line, "%s done",
                       cli_clock_time((double)frames_done / progress->rate_hz).text);
    else
        line = draw_bar(fmin(1, (double)frames_done / fmax(1, (double)progress->total_frames)),
                        now - progress->started_seconds, columns);
    fprintf(stderr, "\r%.*s" ERASE_TO_END, columns, line.text);
    fflush(stderr);
}

void cli_progress_clear(const cli_progress *progress)
{
    if (!progress->visible)
        return;
    fputs("\r" ERASE_TO_END, stderr);
    fflush(stderr);
}

bool cli_progress_advance(void *progress, uint64_t frames_done)
{
    cli_progress_show(progress, frames_done);
    return !cli_signals_pending();
}
