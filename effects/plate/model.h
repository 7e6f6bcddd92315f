/* A thin, simply supported plate, and the modes that every path plays. No list of them is kept:
 * each is worked out from its index, so opening ten million takes no memory. */
#ifndef WFX_EFFECTS_PLATE_MODEL_H
#define WFX_EFFECTS_PLATE_MODEL_H

#include "effects/common/reverberation.h"
#include "kernels/gpu/modal_layout.h"

enum {
    WFX_PLATE_MODES = WFX_REVERB_PARAM_COUNT,
    WFX_PLATE_LENGTH,
    WFX_PLATE_BREADTH,
    WFX_PLATE_THICKNESS,
    WFX_PLATE_MATERIAL,
    WFX_PLATE_POINTS, /* the first of MODAL_COORDINATES */
};

/* Modes below hearing are faded out, and do not count towards the loudness. */
enum { WFX_PLATE_BOTTOM_HZ = 20, WFX_PLATE_TOP_HZ = 20000, WFX_PLATE_MAX_MODES = 10000000 };

typedef struct wfx_plate_material {
    double young_pa, poisson, kg_per_m3;
} wfx_plate_material;

typedef struct wfx_plate_sheet {
    double length_m, breadth_m, thickness_m;
    wfx_plate_material material;
} wfx_plate_sheet;

/* A mode that stands for its neighbours in an estimate of the loudness. */
typedef struct wfx_plate_probe {
    uint32_t m, n;
    float band, weight;
} wfx_plate_probe;

typedef struct wfx_plate {
    wfx_reverb_keys keys; /* first, for split() */
    wfx_plate_sheet sheet;
    double points[MODAL_COORDINATES]; /* in fractions of the length and of the breadth */
    uint32_t rate_hz, inputs, seed;
    uint32_t pairs;         /* of channels, each with a plate of its own */
    channel_pair *channels; /* by pair */
    bool forces_ring_many;  /* so that a small plate can test the GPU's kernel for large ones */

    /* Set by wfx_plate_list_modes(). */
    size_t mode_count;  /* of one plate, at this rate */
    size_t row_count;   /* a row's modes have the same number of half waves across the breadth */
    size_t *row_starts; /* the index of each row's first mode; free() it */

    /* Set by wfx_plate_set_loudness(). */
    double gains[2];         /* of the outputs */
    wfx_plate_probe *probes; /* free() them */
    size_t probe_count;
} wfx_plate;

/* z becomes exp(-damping + i radians) z in each frame. */
typedef struct wfx_plate_mode {
    uint32_t m, n; /* half waves along the length and across the breadth */
    double radians, damping;
    double band;  /* as from wfx_decay_band_at() */
    double level; /* with a sign */
} wfx_plate_mode;

/* z also gains its multiples of the inputs, and each pickup its multiple of the real part. */
typedef struct wfx_plate_coupling {
    double left_drive, right_drive;
    double left, right;
} wfx_plate_coupling;

/* The modes of the ideal sheet that lie below a frequency. */
size_t wfx_plate_count_modes(const wfx_plate_sheet *sheet, double below_hz);

/* The smallest sheet of the same proportions with at least `modes` below WFX_PLATE_TOP_HZ. */
wfx_plate_sheet wfx_plate_resize(wfx_plate_sheet sheet, size_t modes);

/* Errors: WFX_ERR_MEMORY, and WFX_ERR_CONTENT if no mode fits the rate. */
wfx_status wfx_plate_list_modes(wfx_plate *plate, wfx_error *err);

/* Pure. `index` is below mode_count. */
wfx_plate_mode wfx_plate_mode_at(const wfx_plate *plate, size_t pair, size_t index);

wfx_plate_coupling wfx_plate_couple(wfx_plate_mode mode, const double points[MODAL_COORDINATES]);

/* In nepers a frame. */
double wfx_plate_damping(const wfx_plate *plate, wfx_decay decay, double band);

/* The same for the kernels. */
modal_decay wfx_plate_modal_decay(const wfx_plate *plate, wfx_decay decay);

#endif
