/* A parameter is declared once; parsing, validation and help all come from the declaration. */
#ifndef WARPFX_PARAM_H
#define WARPFX_PARAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum wfx_param_type {
    WFX_PARAM_NUMBER,   /* `number`, or one of `words` in its place */
    WFX_PARAM_INTEGER,  /* a whole `number` */
    WFX_PARAM_CHOICE,   /* one of `words` */
    WFX_PARAM_SWITCH,   /* on or off: `number` is 1 or 0 */
    WFX_PARAM_FILES,    /* one path or more, in `texts` */
    WFX_PARAM_CHANNELS, /* a list such as 1,3-5, in `channels`; or one of `words` */
    WFX_PARAM_NAME,     /* letters, digits, _ and -, in `texts[0]` */
    WFX_PARAM_TABLE,    /* rows of `fields`, in `cells`; not for plugins */
    WFX_PARAM_ROWS,     /* rows such as 0.5,-1 within the range, in `numbers`; since version 3 */
} wfx_param_type;

typedef enum wfx_unit {
    WFX_UNIT_NONE,
    WFX_UNIT_DB,
    WFX_UNIT_MS,      /* also takes s */
    WFX_UNIT_SECONDS, /* also takes ms */
    WFX_UNIT_HZ,      /* also takes kHz */
} wfx_unit;

typedef struct wfx_param {
    const char *name;
    const char *help;
    wfx_param_type type;
    wfx_unit unit;
    bool needs_unit;          /* a bare number would be ambiguous */
    bool glides;              /* its paths change it while they run, and keep their state */
    bool repeats;             /* a channel may be listed twice, or a number be given again */
    double min, max;          /* inclusive, in `unit` */
    const char *const *words; /* NULL, or a list that ends in NULL */
    const char *fallback;     /* the default, as a user would type it; NULL if it must be given */

    /* A table's columns, and the required parameter that it is given in place of. Whichever of the
     * two is left out has a `count` of 0. A plugin leaves all three zero. */
    const struct wfx_param *fields;
    size_t field_count;
    const struct wfx_param *replaces;
} wfx_param;

/* Whether a knob or a pedal should move the number by ratios, as suits a time or a frequency. */
static inline bool wfx_param_is_logarithmic(const wfx_param *param)
{
    return param->unit != WFX_UNIT_DB && param->min > 0 && param->max >= 20 * param->min;
}

enum { WFX_NO_WORD = -1 };

typedef struct wfx_value {
    int word;           /* an index into the parameter's `words`, or WFX_NO_WORD */
    double number;      /* in the parameter's own unit */
    size_t count;       /* of `texts` or `channels` */
    char **texts;       /* paths are ready to open */
    uint32_t *channels; /* from 0, in the order given, none twice unless `repeats` */

    /* A table has `count` rows of `width` cells, and `texts` says where each was written. */
    struct wfx_value *cells;
    size_t width;

    /* Since version 3: `count` rows of `width`, one row after another. A number that has been given
     * more than once is here too, in rows of one, and `number` is then 0. */
    double *numbers;
} wfx_value;

#endif
