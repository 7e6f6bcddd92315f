#include "host/cli/info/sound.h"

#include <stdlib.h>

#include <warpfx/counts.h>
#include <warpfx/limits.h>

#include "host/analysis/decibels.h"
#include "host/analysis/is_impulse.h"
#include "host/analysis/sums.h"
#include "host/base/memory.h"
#include "host/cli/info/acoustics.h"
#include "host/cli/json.h"
#include "host/cli/output.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/print.h"
#include "host/cli/progress.h"
#include "host/render/levels.h"
#include "host/report/document.h"
#include "host/report/sound.h"

enum {
    BLOCK_FRAMES = 4096,
    LONGEST_UNASKED_SECONDS = 60, /* of a sound that may be found to be an IR */
    MOST_KEPT_SAMPLES = 1 << 27,
    MOST_REPORTED_CHANNELS = 256,
};

typedef struct reading {
    const cli_line *line;
    wfx_reader *reader;
    wfx_levels levels;
    wfx_bus block;
    uint64_t frames;
    double peak;
    wfx_clip whole; /* has no memory if the sound is too long to keep */
    size_t most_frames;
    wfx_acoustics *acoustics; /* of each channel of an IR */
} reading;

static bool needs_whole(const cli_line *line)
{
    return cli_given(line, OPTION_IR) || cli_given(line, OPTION_REPORT);
}

static wfx_status give_up_whole(reading *self, wfx_error *err)
{
    wfx_memory_release(self->whole.memory);
    self->whole.memory = NULL;
    if (!needs_whole(self->line))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s: is longer than the limit of %zu frames (%.0f s) for %s; trim it, or leave "
                    "that out",
                    self->line->operands[0], self->most_frames,
                    floor((double)self->most_frames / self->whole.rate_hz),
                    cli_given(self->line, OPTION_IR) ? "--ir" : "--report");
}

static wfx_status prepare(reading *self, wfx_error *err)
{
    const wfx_sound_info *info = wfx_reader_info(self->reader);
    if (cli_given(self->line, OPTION_REPORT) && info->channels > MOST_REPORTED_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: has %u channels, and a report holds %d; use --json",
                        self->line->operands[0], info->channels, MOST_REPORTED_CHANNELS);
    self->whole.rate_hz = info->rate_hz;
    self->most_frames = wfx_min(WFX_MAX_IR_FRAMES, MOST_KEPT_SAMPLES / info->channels);
    if (!needs_whole(self->line))
        self->most_frames =
            wfx_min(self->most_frames, LONGEST_UNASKED_SECONDS * (uint64_t)info->rate_hz);
    self->block = wfx_memory_bus(WFX_DOMAIN_F64, info->channels, BLOCK_FRAMES);
    if (!self->block.f64)
        return wfx_out_of_memory(err);
    if (info->frames != WFX_UNKNOWN_FRAMES && info->frames > self->most_frames)
        return give_up_whole(self, err);
    /* A header's length is only a hint. */
    if (info->frames != WFX_UNKNOWN_FRAMES)
        self->most_frames = wfx_min(self->most_frames, 2 * info->frames + info->rate_hz);
    self->whole.bus = wfx_memory_bus(WFX_DOMAIN_F64, info->channels, self->most_frames);
    self->whole.memory = self->whole.bus.f64;
    return self->whole.memory ? WFX_OK : wfx_out_of_memory(err);
}

static wfx_status take_block(reading *self, size_t frames, wfx_error *err)
{
    wfx_status status = WFX_OK;
    if (self->whole.memory && self->frames + frames > self->most_frames)
        status = give_up_whole(self, err);
    for (uint32_t channel = 0; frames && channel < self->block.channels; channel++) {
        const double *samples = wfx_bus_f64(self->block, channel);
        self->peak = fmax(self->peak, fabs(samples[wfx_peak_frame(samples, frames)]));
        if (self->whole.memory)
            memcpy(wfx_bus_f64(self->whole.bus, channel) + self->frames, samples,
                   frames * sizeof *samples);
    }
    self->whole.frames = self->frames += frames;
    return status;
}

static wfx_status read_all(reading *self, wfx_error *err)
{
    const wfx_sound_info *info = wfx_reader_info(self->reader);
    wfx_level_meter *meter = wfx_level_meter_create(info);
    if (!meter)
        return wfx_out_of_memory(err);
    cli_progress progress = cli_progress_start(
        info->frames, info->rate_hz, self->whole.memory || cli_given(self->line, OPTION_QUIET));
    wfx_status status = WFX_OK;
    for (size_t got = BLOCK_FRAMES; got == BLOCK_FRAMES && status == WFX_OK;) {
        status = wfx_reader_read(self->reader, self->block, BLOCK_FRAMES, &got, err);
        if (status != WFX_OK)
            break;
        wfx_level_meter_add(meter, self->block, got);
        status = take_block(self, got, err);
        cli_progress_show(&progress, self->frames);
    }
    cli_progress_clear(&progress);
    self->levels = wfx_level_meter_finish(meter);
    if (status == WFX_OK)
        wfx_reader_report(self->reader, cli_listener(self->line));
    return status;
}

static wfx_status measure_acoustics(reading *self, wfx_error *err)
{
    const wfx_clip *sound = &self->whole;
    if (self->peak == 0 && needs_whole(self->line))
        return wfx_fail(
            err, WFX_ERR_CONTENT, "%s: is silent, so %s has nothing to show; leave it out",
            self->line->operands[0], cli_given(self->line, OPTION_IR) ? "--ir" : "--report");
    bool is_ir = cli_given(self->line, OPTION_IR);
    wfx_status status =
        !is_ir && sound->memory ? wfx_is_impulse_response(sound, &is_ir, err) : WFX_OK;
    if (status != WFX_OK || !is_ir)
        return status;
    self->acoustics = calloc(sound->bus.channels, sizeof *self->acoustics);
    if (!self->acoustics)
        return wfx_out_of_memory(err);
    for (uint32_t channel = 0; channel < sound->bus.channels && status == WFX_OK; channel++)
        status = wfx_acoustics_measure(wfx_bus_f64(sound->bus, channel), sound->frames,
                                       sound->rate_hz, &self->acoustics[channel], err);
    return status;
}

static json_t *describe_level(double magnitude)
{
    return magnitude > 0 ? json_real(wfx_magnitude_db(magnitude)) : json_null();
}

static json_t *describe(const reading *self)
{
    const wfx_sound_info *info = wfx_reader_info(self->reader);
    const double lufs = self->levels.is_standard ? self->levels.lufs : -INFINITY;
    const double true_peak = fmax(self->peak, pow(10, self->levels.true_peak_db / 20));
    return json_pack("{so ss ss si si sI sf so so so so}",                     //
                     "path", cli_json_text(self->line->operands[0]),           //
                     "container", info->container,                             //
                     "encoding", info->encoding,                               //
                     "channels", (int)info->channels,                          //
                     "rate", (int)info->rate_hz,                               //
                     "frames", (json_int_t)self->frames,                       //
                     "duration_seconds", (double)self->frames / info->rate_hz, //
                     "peak_db", describe_level(self->peak),                    //
                     "true_peak_db", describe_level(true_peak),                //
                     "lufs", isfinite(lufs) ? json_real(lufs) : json_null(),   //
                     "ir",
                     self->acoustics
                         ? cli_acoustics_describe(self->acoustics, info->channels, info->rate_hz)
                         : json_null());
}

static void print_format(const reading *self, uint64_t frames)
{
    const wfx_sound_info *info = wfx_reader_info(self->reader);
    cli_print_line("file      %s", self->line->operands[0]);
    cli_print_line("format    %s, %s", info->container, info->encoding);
    cli_print_line("channels  %u", info->channels);
    cli_print_line("rate      %u Hz", info->rate_hz);
    cli_print_line("length    %s", cli_length(frames, info->rate_hz).text);
    fflush(cli_results());
}

static void print_levels(const json_t *result)
{
    if (json_is_null(json_object_get(result, "peak_db"))) {
        cli_print_line("peak      none: the file is silent");
        return;
    }
    cli_print_line("peak      %.2f dBFS", cli_get_number(result, "peak_db"));
    cli_print_line("true peak %.2f dBTP", cli_get_number(result, "true_peak_db"));
    if (json_is_null(json_object_get(result, "lufs")))
        cli_print_line("loudness  none: it needs 0.4 s over -70 LUFS, at 8 kHz or more");
    else
        cli_print_line("loudness  %.1f LUFS", cli_get_number(result, "lufs"));
}

static wfx_status write_report(const reading *self, json_t *result, wfx_error *err)
{
    json_t *plots = wfx_sound_plots(&self->whole, self->acoustics);
    const wfx_status status = plots ? wfx_document_save(cli_text(self->line, OPTION_REPORT),
                                                        WFX_PAGE_SOUND, result, plots, err)
                                    : wfx_out_of_memory(err);
    json_decref(plots);
    return status;
}

static wfx_status show(reading *self, wfx_error *err)
{
    const bool as_json = cli_given(self->line, OPTION_JSON);
    /* A long file takes a while to measure, so the header's facts are printed first. */
    const bool announces = !as_json && !self->whole.memory;
    if (announces)
        print_format(self, wfx_reader_info(self->reader)->frames);
    wfx_status status = read_all(self, err);
    if (status == WFX_OK)
        status = measure_acoustics(self, err);
    if (status != WFX_OK)
        return status;

    json_t *result = describe(self);
    if (cli_given(self->line, OPTION_REPORT))
        status = write_report(self, result, err);
    if (status == WFX_OK && as_json) {
        cli_print_json(result);
    } else if (status == WFX_OK) {
        if (!announces)
            print_format(self, self->frames);
        print_levels(result);
        cli_acoustics_print(json_object_get(result, "ir"));
    }
    json_decref(result);
    return status;
}

wfx_status cli_sound_show(const cli_line *line, wfx_error *err)
{
    reading self = {.line = line};
    wfx_status status = cli_report_check(line, 1, err);
    if (status == WFX_OK)
        status = wfx_reader_open(line->operands[0], 0, &self.reader, err);
    if (status == WFX_OK)
        status = prepare(&self, err);
    if (status == WFX_OK)
        status = show(&self, err);
    free(self.acoustics);
    wfx_memory_release(self.whole.memory);
    wfx_memory_release(self.block.f64);
    wfx_reader_close(self.reader);
    return status;
}
