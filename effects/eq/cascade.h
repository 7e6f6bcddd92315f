/* A level and a series of second-order bands: every kind of equaliser is reduced to this. */
#ifndef WFX_EQ_CASCADE_H
#define WFX_EQ_CASCADE_H

#include <warpfx/plugin.h>

enum {
    WFX_EQ_TYPE,
    WFX_EQ_FREQ,
    WFX_EQ_GAIN,
    WFX_EQ_Q,
    WFX_EQ_FILE,
    WFX_EQ_FILE_RATE,
    WFX_EQ_ORDER,
    WFX_EQ_ALIGNMENT,
    WFX_EQ_TARGET_FREQ,
    WFX_EQ_TARGET_Q,
    WFX_EQ_BIQUAD,
    WFX_EQ_PARAM_COUNT
};
enum { WFX_EQ_MIN_HZ = 5, WFX_EQ_MAX_DB = 60, WFX_EQ_MAX_Q = 200, WFX_EQ_MAX_BANDS = 1024 };
#define WFX_EQ_MIN_Q 0.01
enum { WFX_EQ_MAX_ORDER = 16 };
/* A file may cut as deep as REW does. */
enum { WFX_EQ_MIN_FILE_DB = -120 };

typedef enum wfx_band_type {
    WFX_BAND_PEAK,
    WFX_BAND_LOWSHELF,
    WFX_BAND_HIGHSHELF,
    WFX_BAND_LOWPASS,
    WFX_BAND_HIGHPASS,
    WFX_BAND_BANDPASS,
    WFX_BAND_NOTCH,
    WFX_BAND_ALLPASS,
    /* The user cannot name the types below. These three are of the first order, and have no Q. */
    WFX_BAND_LOWPASS_1,
    WFX_BAND_HIGHPASS_1,
    WFX_BAND_ALLPASS_1,
    WFX_BAND_GENERAL, /* zeros / (s^2 + s / q + 1), where s is j at hz */
} wfx_band_type;

/* high s^2 + band s + low */
typedef struct wfx_quadratic {
    double high, band, low;
} wfx_quadratic;

/* As the Audio EQ Cookbook defines them. */
typedef struct wfx_band {
    wfx_band_type type;
    double hz, gain_db, q;
    wfx_quadratic zeros; /* of a general band */
} wfx_band;

/* The general band zeros / poles, where s is j tan(pi hz / rate). The poles must be stable. */
wfx_band wfx_band_of_ratio(wfx_quadratic zeros, wfx_quadratic poles, uint32_t rate_hz);

static inline bool wfx_band_has_gain(wfx_band_type type)
{
    return type <= WFX_BAND_HIGHSHELF;
}

/* A filter of some order, which series.h turns into bands. */
typedef struct wfx_series {
    wfx_band band; /* a general one stands for the Linkwitz transform, from its hz and q */
    unsigned order;
    bool linkwitz_riley; /* a low- or high-pass of even order; otherwise Butterworth's poles */
    bool inverts;        /* only a high-pass of even order can */
    double target_hz, target_q;
} wfx_series;

typedef struct wfx_cascade {
    wfx_stream stream;
    bool glides;     /* if so, the paths run `keys` in place of all below */
    wfx_series keys; /* the filter that the keys give, at any frequency */
    /* Of the bands at or above half the rate, the lowest that was left out, and the lowest that
     * still acts on the sound below; or 0. */
    double left_out_hz, reaching_hz;
    double gain_db;
    size_t count;
    wfx_band bands[WFX_EQ_MAX_BANDS];
} wfx_cascade;

/* Reduces a band at or above half the rate to what it does below that. If that is only a level,
 * returns false and adds it to *gain_db. */
bool wfx_band_reduce(wfx_band *band, uint32_t rate_hz, double *gain_db);

/* Of a band that is not below half the rate, adds only what it does to the sound that is.
 * Errors: WFX_ERR_CONTENT, for a band too many. */
wfx_status wfx_cascade_add(wfx_cascade *cascade, wfx_band band, wfx_error *err);

/* The time for the ringing of a series of bands to fall by 120 dB. */
double wfx_bands_ring_frames(const wfx_band *bands, size_t count, uint32_t rate_hz);

/* A band as a trapezoidal state-variable filter: the gain of its integrators, its damping, and the
 * weights of its input, band-pass and low-pass in the output. */
typedef struct wfx_svf {
    double g, k;
    double direct, band, low;
} wfx_svf;

wfx_svf wfx_svf_of(wfx_band band, uint32_t rate_hz);

/* Their `effect` argument is a wfx_cascade. */
extern const wfx_path wfx_cascade_reference;
extern const wfx_path wfx_cascade_cpu;

#endif
