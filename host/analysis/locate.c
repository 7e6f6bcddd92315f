/* Normalised cross-correlation, by overlap-save. */
#include "host/analysis/locate.h"

#include <math.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/analysis/channel_reader.h"
#include "host/analysis/sums.h"
#include "host/base/memory.h"
#include "kernels/cpu/dft.h"

/* A shorter pattern would match any sound by chance. */
enum { MIN_PATTERN_FRAMES = 256, MAX_PATTERN_FRAMES = 1 << 17, PATTERNS_PER_TRANSFORM = 4 };

/* Rounding errors scale with the whole window, and must not look like a match where it is
 * silent. */
static const double floor_share = 1e-12;

/* If several positions match equally well, as in a loop, the first wins. */
static const double tie_share = 1 + 1e-6;

typedef struct search {
    size_t pattern_frames, size, hop_frames;
    double complex *pattern, *block, *roots;
    double *window; /* a hop more than a transform, which takes two overlapping stretches at once */
    uint64_t last_place, best_place;
    double best_score;
} search;

static void read_pattern(search *self, wfx_channel_reader *clip, uint64_t frames_left)
{
    self->pattern_frames = wfx_min(frames_left, self->size / PATTERNS_PER_TRANSFORM);
    self->hop_frames = self->size - self->pattern_frames;
    for (size_t i = 0; i < self->pattern_frames; i++)
        self->pattern[i] = wfx_channel_reader_next(clip);
    wfx_dft_roots(self->roots, self->size);
    wfx_dft(self->pattern, self->size, self->roots);
}

/* Leaves the products of the pattern with the window's first hop of places in the block's real
 * parts, and with its second in the imaginary ones, times a constant and in either sign. */
static void correlate(search *self)
{
    for (size_t i = 0; i < self->size; i++)
        self->block[i] = self->window[i] + I * self->window[self->hop_frames + i];
    wfx_dft(self->block, self->size, self->roots);
    /* Conjugated, so that a second forward transform inverts it. */
    for (size_t k = 0; k < self->size; k++)
        self->block[k] = conj(self->block[k]) * self->pattern[k];
    wfx_dft(self->block, self->size, self->roots);
}

static void score_places(search *self, uint64_t first_place)
{
    const double *window = self->window;
    const size_t hop = self->hop_frames, length = self->pattern_frames;
    const double least_energy = floor_share * wfx_dot(window, window, self->size + hop);
    double energy = wfx_dot(window, window, length);
    for (size_t i = 0; i < 2 * hop && first_place + i <= self->last_place; i++) {
        const double product = i < hop ? creal(self->block[i]) : cimag(self->block[i - hop]);
        const double divisor = fmax(energy, least_energy);
        if (product * product > tie_share * self->best_score * divisor) {
            self->best_score = product * product / divisor;
            self->best_place = first_place + i;
        }
        energy += window[i + length] * window[i + length] - window[i] * window[i];
    }
}

static wfx_status scan(search *self, wfx_channel_reader *whole, uint64_t skipped_frames)
{
    const size_t step = 2 * self->hop_frames, length = self->pattern_frames;
    for (uint64_t i = 0; i < skipped_frames && !whole->ended; i++)
        wfx_channel_reader_next(whole);
    for (size_t i = 0; i < length; i++)
        self->window[step + i] = wfx_channel_reader_next(whole);
    for (uint64_t first = 0; first <= self->last_place && whole->status == WFX_OK; first += step) {
        memcpy(self->window, self->window + step, length * sizeof *self->window);
        for (size_t i = 0; i < step; i++)
            self->window[length + i] = wfx_channel_reader_next(whole);
        correlate(self);
        score_places(self, first);
    }
    return wfx_channel_reader_close(whole);
}

static wfx_status run(search *self, const wfx_pair *pair, const wfx_stats stats[2], size_t shorter,
                      wfx_error *err)
{
    wfx_channel_reader clip = wfx_channel_reader_open(pair, stats, shorter, err);
    const uint64_t onset = wfx_channel_reader_find_onset(&clip);
    read_pattern(self, &clip, stats[shorter].frames - onset);
    const wfx_status status = wfx_channel_reader_close(&clip);
    if (status != WFX_OK)
        return status;
    wfx_channel_reader whole = wfx_channel_reader_open(pair, stats, !shorter, err);
    return scan(self, &whole, onset);
}

wfx_status wfx_locate_clip(const wfx_pair *pair, const wfx_stats stats[2], int64_t *frames,
                           wfx_error *err)
{
    *frames = 0;
    const size_t shorter = stats[1].frames < stats[0].frames;
    const uint64_t clip_frames = stats[shorter].frames;
    search self = {.size = 1, .last_place = stats[!shorter].frames - clip_frames};
    if (self.last_place == 0 || clip_frames < MIN_PATTERN_FRAMES ||
        !wfx_has_common_channel(pair, stats))
        return WFX_OK;
    while (self.size < PATTERNS_PER_TRANSFORM * wfx_min(clip_frames, MAX_PATTERN_FRAMES))
        self.size *= 2;

    self.pattern = wfx_memory_allocate(self.size * sizeof *self.pattern);
    self.block = wfx_memory_allocate(self.size * sizeof *self.block);
    self.roots = wfx_memory_allocate(self.size / 2 * sizeof *self.roots);
    self.window = wfx_memory_allocate(2 * self.size * sizeof *self.window);
    const wfx_status status = self.pattern && self.block && self.roots && self.window
                                  ? run(&self, pair, stats, shorter, err)
                                  : wfx_out_of_memory(err);
    *frames = shorter ? -(int64_t)self.best_place : (int64_t)self.best_place;
    wfx_memory_release(self.pattern);
    wfx_memory_release(self.block);
    wfx_memory_release(self.roots);
    wfx_memory_release(self.window);
    return status;
}
