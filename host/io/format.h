/* What a sound file holds. */
#ifndef WFX_IO_FORMAT_H
#define WFX_IO_FORMAT_H

#include <stdint.h>

#include <warpfx/layout.h>

typedef enum wfx_sample_format {
    WFX_FORMAT_PCM16,
    WFX_FORMAT_PCM24,
    WFX_FORMAT_PCM32,
    WFX_FORMAT_FLOAT,
    WFX_FORMAT_DOUBLE,
    WFX_FORMAT_OF_INPUT, /* the input's own, or the nearest that the output's container holds */
} wfx_sample_format;

/* The names before WFX_FORMAT_OF_INPUT, ending in NULL so that they can be a parameter's words. */
extern const char *const wfx_sample_format_names[];

#define WFX_UNKNOWN_FRAMES UINT64_MAX

/* A stretch of a sound. All zero is the whole. */
typedef struct wfx_time_range {
    double start_seconds;
    double length_seconds; /* 0 for all that follows */
} wfx_time_range;

typedef struct wfx_sound_info {
    uint32_t rate_hz;
    uint32_t channels;
    uint64_t frames;    /* by the header, so only a hint; or WFX_UNKNOWN_FRAMES */
    char container[48]; /* for people: "WAV", "FLAC" */
    char encoding[24];  /* for people: "pcm24", "float", "vorbis" */
    wfx_layout layout;  /* as the file names it */
} wfx_sound_info;

#endif
