/* The state of the reader of settings files, shared by its parts. */
#ifndef WFX_EQ_SETTINGS_READER_H
#define WFX_EQ_SETTINGS_READER_H

#include "effects/apo/config.h"
#include "effects/eq/coefficients.h"
#include "effects/eq/settings_request.h"
#include "effects/eq/table.h"

/* Bit flags for Equalizer APO's stages. */
enum { WFX_STAGE_PRE_MIX = 1, WFX_STAGE_POST_MIX = 2, WFX_STAGE_CAPTURE = 4 };

/* What the files of a configuration share. */
typedef struct wfx_settings_pass {
    const wfx_settings_request *request;
    wfx_apo_config config;
    const char *device;
    unsigned stage;
    size_t text_bytes; /* with each file counted as often as it is included */
    double left_out_hz, reaching_hz;
    bool has_located_error;
    bool skips_stage;
} wfx_settings_pass;

typedef struct wfx_settings_reader {
    wfx_settings_pass *pass;
    const char *path;
    unsigned depth;  /* in includes */
    unsigned stages; /* that the lines are for at this point */
    bool is_other_device;
    bool is_applying; /* false on the first reading */
    unsigned file_marks;
    size_t line_number, settings;
    size_t title_line; /* the last line that was treated as a title */
    bool in_header;    /* REW's, which holds the user's notes and runs up to the first filter */
    bool has_coefficients;
    wfx_table table;
    wfx_biquad_block biquad;
    char *buffer;      /* has room for any line */
    size_t whole_line; /* its length with any comment */
    const char *text;  /* of the line, in the file */
    wfx_scanner line;
} wfx_settings_reader;

static inline uint32_t wfx_settings_rate_hz(const wfx_settings_reader *self)
{
    const wfx_settings_request *request = self->pass->request;
    return request->file_rate_hz ? request->file_rate_hz : request->stream.rate_hz;
}

#endif
