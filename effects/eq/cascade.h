/* A level and a series of second-order bands: what every kind of equaliser comes to. */
#ifndef WFX_EQ_CASCADE_H
#define WFX_EQ_CASCADE_H

#include <warpfx/effect.h>

enum { WFX_EQ_TYPE, WFX_EQ_FREQ, WFX_EQ_GAIN, WFX_EQ_Q, WFX_EQ_FILE, WFX_EQ_PARAM_COUNT };
enum { WFX_EQ_MIN_HZ = 5, WFX_EQ_MAX_DB = 60, WFX_EQ_MAX_Q = 200, WFX_EQ_MAX_BANDS = 1024 };
#define WFX_EQ_MIN_Q 0.01

typedef enum wfx_band_type {
    WFX_BAND_PEAK,
    WFX_BAND_LOWSHELF,
    WFX_BAND_HIGHSHELF,
    WFX_BAND_LOWPASS,
    WFX_BAND_HIGHPASS,
    WFX_BAND_BANDPASS,
    WFX_BAND_NOTCH,
    WFX_BAND_ALLPASS,
} wfx_band_type;

/* As the Audio EQ Cookbook defines them. */
typedef struct wfx_band {
    wfx_band_type type;
    double hz, gain_db, q;
} wfx_band;

static inline bool wfx_band_has_gain(wfx_band_type type)
{
    return type <= WFX_BAND_HIGHSHELF;
}

typedef struct wfx_cascade {
    wfx_stream stream;
    bool glides; /* its one band came from the keys */
    double gain_db;
    size_t count;
    wfx_band bands[WFX_EQ_MAX_BANDS];
} wfx_cascade;

/* Errors: WFX_ERR_CONTENT, for a band too many or one that is not below half the rate. */
wfx_status wfx_cascade_add(wfx_cascade *cascade, wfx_band band, wfx_error *err);

/* The time for its ringing to fall by 120 dB. */
double wfx_cascade_ring_frames(const wfx_cascade *cascade);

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
