/* A thin, simply supported plate, and the modes that every path plays. No list of them is kept:
 * each is worked out from its index, so opening ten million takes no memory. */
#ifndef WFX_EFFECTS_PLATE_MODEL_H
#define WFX_EFFECTS_PLATE_MODEL_H

#include "effects/common/reverberation.h"

enum { WFX_PLATE_MAX_MODES = 10000000, WFX_PLATE_TOP_HZ = 20000 };

typedef struct wfx_plate_material {
    double young_pa, poisson, kg_per_m3;
} wfx_plate_material;

typedef struct wfx_plate_sheet {
    double length_m, breadth_m, thickness_m;
    wfx_plate_material material;
} wfx_plate_sheet;

/* In fractions of the length and of the breadth. */
typedef struct wfx_plate_point {
    double x, y;
} wfx_plate_point;

typedef struct wfx_plate {
    wfx_plate_sheet sheet;
    wfx_plate_point drivers[2], pickups[2]; /* left, right */
    wfx_decay decay;
    wfx_width width;
    uint32_t rate_hz, predelay_frames, seed;
    uint32_t pairs;         /* of channels, each with a plate of its own */
    channel_pair *channels; /* by pair */
    bool forces_ring_many;  /* so that a small plate can test the GPU's kernel for large ones */

    /* Set by wfx_plate_tune(). */
    size_t mode_count;  /* of one plate, at this rate */
    size_t row_count;   /* a row's modes have the same number of half waves across the breadth */
    size_t *row_starts; /* the index of each row's first mode; free() it */
    double gains[2];    /* of the outputs */
} wfx_plate;

/* z becomes exp(-damping + i radians) z + left input + drive * right input in each frame, and each
 * output gains its multiple of the real part. */
typedef struct wfx_plate_mode {
    double radians, damping;
    double drive;
    double left, right;
} wfx_plate_mode;

/* The modes of the ideal sheet that lie below a frequency. */
size_t wfx_plate_count_modes(const wfx_plate_sheet *sheet, double below_hz);

/* The smallest sheet of the same proportions with at least `modes` below WFX_PLATE_TOP_HZ. */
wfx_plate_sheet wfx_plate_resize(wfx_plate_sheet sheet, size_t modes);

/* Completes a plate. Errors: WFX_ERR_MEMORY, and WFX_ERR_CONTENT if no mode fits the rate. */
wfx_status wfx_plate_tune(wfx_plate *plate, wfx_error *err);

/* Pure. `index` is below mode_count. */
wfx_plate_mode wfx_plate_mode_at(const wfx_plate *plate, size_t pair, size_t index);

#endif
