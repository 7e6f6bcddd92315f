/* One walk over the pair feeds every plot and the player. */
#include "host/report/report.h"

#include <stdlib.h>

#include <warpfx/counts.h>

#include "host/base/memory.h"
#include "host/report/document.h"
#include "host/report/envelope.h"
#include "host/report/excerpt.h"
#include "host/report/spectrogram.h"

enum { WAVEFORM_SLOTS = 1200, ENDING_SLOTS = 12000, ENDING_SECONDS = 60 };

typedef struct contents {
    uint64_t frames;
    double gain;
    wfx_bus difference;
    wfx_envelope *waveform, *ending;
    wfx_spectrogram *spectrogram;
    wfx_excerpt *excerpt;
} contents;

/* A delay of a second or more comes from an edit, so only the part that both sounds cover is
 * played. */
static wfx_excerpt *create_excerpt(const wfx_pair *pair, wfx_match match, uint64_t frames,
                                   const json_t *findings)
{
    const bool edited = llabs(match.delay_frames) >= pair->rate_hz;
    const wfx_frame_range within =
        edited ? wfx_pair_overlap(pair, match.delay_frames) : (wfx_frame_range){0, frames};
    const double worst_seconds = json_number_value(json_object_get(findings, "worst_seconds"));
    const json_int_t worst_channel = json_integer_value(json_object_get(findings, "worst_channel"));
    return wfx_excerpt_create(pair, within, (uint64_t)(worst_seconds * pair->rate_hz),
                              (uint32_t)(worst_channel - 1));
}

/* False if there is no memory. */
static bool open_contents(contents *all, const wfx_pair *pair, wfx_match match,
                          const json_t *findings)
{
    const int64_t b_end = (int64_t)pair->frames[1] - match.delay_frames;
    const uint64_t frames = wfx_max(pair->frames[0], b_end > 0 ? (uint64_t)b_end : 1);
    const uint64_t ending_frames = wfx_min(frames, (uint64_t)ENDING_SECONDS * pair->rate_hz);
    *all = (contents){
        .frames = frames,
        .gain = match.gain,
        .difference = wfx_memory_bus(WFX_DOMAIN_F64, pair->channels, WFX_REPORT_BLOCK_FRAMES),
        .waveform = wfx_envelope_create(0, frames, WAVEFORM_SLOTS),
        .ending = wfx_envelope_create(frames - ending_frames, ending_frames, ENDING_SLOTS),
        .spectrogram = wfx_spectrogram_create(pair, frames, match.gain),
        .excerpt = create_excerpt(pair, match, frames, findings),
    };
    return all->difference.f64 && all->waveform && all->ending && all->spectrogram && all->excerpt;
}

static void close_contents(contents *all)
{
    wfx_memory_release(all->difference.f64);
    free(all->waveform);
    free(all->ending);
    wfx_spectrogram_destroy(all->spectrogram);
    wfx_excerpt_destroy(all->excerpt);
}

static void take_difference(const wfx_report_block *block, double gain)
{
    for (uint32_t channel = 0; channel < block->sounds[WFX_REPORT_A].channels; channel++) {
        const double *a = wfx_bus_f64(block->sounds[WFX_REPORT_A], channel);
        const double *b = wfx_bus_f64(block->sounds[WFX_REPORT_B], channel);
        double *difference = wfx_bus_f64(block->sounds[WFX_REPORT_DIFFERENCE], channel);
        for (size_t i = 0; i < block->frames; i++)
            difference[i] = b[i] / gain - a[i];
    }
}

static wfx_status visit(void *context, uint64_t first_frame, wfx_bus a, wfx_bus b, size_t frames,
                        wfx_error *err)
{
    (void)err;
    contents *all = context;
    const uint64_t end = wfx_min(first_frame + frames, all->frames);
    for (uint64_t at = first_frame; at < end; at += WFX_REPORT_BLOCK_FRAMES) {
        const size_t done = at - first_frame;
        const wfx_report_block block = {
            at,
            wfx_min(end - at, WFX_REPORT_BLOCK_FRAMES),
            {wfx_bus_skip(a, done), wfx_bus_skip(b, done), all->difference}};
        take_difference(&block, all->gain);
        wfx_envelope_add(all->waveform, &block);
        wfx_envelope_add(all->ending, &block);
        wfx_spectrogram_add(all->spectrogram, &block);
        wfx_excerpt_add(all->excerpt, &block);
    }
    return WFX_OK;
}

static wfx_status write_contents(wfx_sink *sink, contents *all, json_t *findings, wfx_error *err)
{
    json_t *data = json_pack(
        "{sO sI so so so so}", "findings", findings, "frames", (json_int_t)all->frames, "waveform",
        wfx_envelope_describe(all->waveform), "ending", wfx_envelope_describe(all->ending),
        "spectra", wfx_spectrogram_finish(all->spectrogram), "excerpt",
        wfx_excerpt_finish(all->excerpt));
    const wfx_status status =
        data ? wfx_document_write(sink, WFX_PAGE_COMPARISON, data, err) : wfx_out_of_memory(err);
    json_decref(data);
    return status;
}

wfx_status wfx_report_write(const char *path, const wfx_pair *pair, wfx_match match,
                            json_t *findings, wfx_error *err)
{
    contents all;
    wfx_sink *sink = NULL;
    wfx_status status = open_contents(&all, pair, match, findings)
                            ? wfx_sink_open(path, path, &sink, err)
                            : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = wfx_pair_walk(pair, match.delay_frames, visit, &all, err);
    if (status == WFX_OK)
        status = write_contents(sink, &all, findings, err);
    wfx_sink_close(sink);
    close_contents(&all);
    return status;
}
