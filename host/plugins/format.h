/* Other people's plugins, as each format presents them. What all formats share (keys, channels,
 * latency, tails and bad samples) is done once, above this interface. */
#ifndef WFX_PLUGINS_FORMAT_H
#define WFX_PLUGINS_FORMAT_H

#include "host/graph/loader.h"

typedef enum wfx_control_type {
    WFX_CONTROL_NUMBER,
    WFX_CONTROL_INTEGER,
    WFX_CONTROL_SWITCH,
    WFX_CONTROL_FILE,
} wfx_control_type;

/* A named value of a control. */
typedef struct wfx_label {
    char *text;
    double value;
} wfx_label;

/* One input that a user can set. */
typedef struct wfx_plugin_control {
    char *symbol; /* NULL if the format has none */
    char *name;
    wfx_control_type type;
    wfx_unit unit;
    double min, max, fallback; /* infinite bounds and a NaN default where none is stated */
    bool bounds_follow_rate, fallback_follows_rate; /* they are then fractions of the rate */
    wfx_label *labels;
    size_t label_count;
    uint32_t id; /* the format's own: a port's index, say */
} wfx_plugin_control;

typedef struct wfx_audio_port {
    char *name;
    uint32_t channels;
    bool is_input;
    bool is_main; /* if not, it is a side chain or is dropped */
} wfx_audio_port;

typedef struct wfx_format wfx_format;

/* A plugin, described but not running. Its strings and arrays are from malloc(). */
typedef struct wfx_plugin_info {
    const wfx_format *format;
    char *name;
    char *maker;              /* may be NULL */
    uint32_t inputs, outputs; /* of main audio */
    uint32_t sidechain_inputs;
    bool needs_fixed_blocks;     /* every run must be of the same power of two */
    uint32_t min_block_frames;   /* 0 if any will do; more than 1 only with fixed blocks */
    wfx_audio_port *audio_ports; /* for the user's eyes */
    size_t audio_port_count;
    wfx_plugin_control *controls;
    size_t control_count;
    char **presets; /* the names that a setup may give */
    size_t preset_count;
    void *own; /* the format's */
} wfx_plugin_info;

static inline uint32_t wfx_plugin_all_inputs(const wfx_plugin_info *info)
{
    return info->inputs + info->sidechain_inputs;
}

/* Appends a port, with a copy of the name. Returns false if memory ran out. */
bool wfx_plugin_info_add_port(wfx_plugin_info *info, const char *name, wfx_audio_port port);

/* Frees all but `own`. Accepts one that is half filled. */
void wfx_plugin_info_release(const wfx_plugin_info *info);

/* A control's default at a rate. If none is stated, it is the nearest to 0 within its bounds. */
double wfx_plugin_default(const wfx_plugin_control *control, uint32_t rate_hz);

/* What the user said of one control. */
typedef struct wfx_plugin_setting {
    size_t control;
    double number;    /* within its bounds */
    const char *path; /* absolute, for a file */
} wfx_plugin_setting;

/* Borrowed for the call. Defaults apply first, then the preset or state, then the settings. */
typedef struct wfx_plugin_setup {
    uint32_t rate_hz;
    uint32_t block_frames;  /* the longest run, a power of two */
    bool live;              /* if not, work that a plugin hands off is done at once, in order */
    const char *preset;     /* a name, or NULL */
    const char *state_path; /* a saved state, or NULL */
    const wfx_plugin_setting *settings;
    size_t setting_count;
} wfx_plugin_setup;

/* How many of the settings are files. */
size_t wfx_setup_files(const wfx_plugin_setup *setup);

/* Whether it has a preset, a state or a file. */
bool wfx_setup_loads(const wfx_plugin_setup *setup);

/* Hears of a plugin by the values of the format's selectors; an unused one is NULL. */
typedef void wfx_plugin_found(void *context, const char *const *selectors);

/* Hears of what decides a plugin's sound, besides its controls. */
typedef struct wfx_tracer {
    void (*fact)(void *context, const char *text);
    void (*file)(void *context, const char *path); /* or a folder */
    void *context;
} wfx_tracer;

/* All that is not marked is [set-up], and called under one lock for the whole process. */
struct wfx_format {
    const char *name; /* the word that starts it in a chain */

    /* The keys that say which plugin is meant, such as `file` and `label`. Only the first is
     * required. */
    const char *selectors[WFX_MAX_SELECTORS];
    bool takes_state;

    /* Names the first selector of everything installed, and runs no plugin's code. */
    void (*search)(wfx_plugin_found *found, void *context);

    /* Names each plugin behind a first selector. May be NULL if there is always just one.
     * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
    wfx_status (*expand)(const char *selector, wfx_plugin_found *found, void *context,
                         wfx_error *err);

    /* Fills a zeroed description of a plugin, which stays loaded until the process ends. The caller
     * frees all but `own` after a failure. A plugin that needs what the host lacks is refused here,
     * by name. Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
    wfx_status (*describe)(const char *const *selectors, wfx_plugin_info *info, wfx_error *err);

    /* Tells of the plugin, and of a preset or a state if one is not NULL. May be NULL if the first
     * selector is the one file that counts. */
    void (*trace)(const wfx_plugin_info *info, const char *preset, const char *state_path,
                  const wfx_tracer *tracer);

    /* An active instance that has been given its files, and has yet to settle. The caller destroys
     * a non-NULL *instance even after a failure.
     * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
    wfx_status (*instantiate)(const wfx_plugin_info *info, const wfx_plugin_setup *setup,
                              void **instance, wfx_error *err);

    /* Between runs, while it settles: does what the plugin has asked of the host. Sets *asked if it
     * has asked for anything since the last call. May be NULL. Errors: WFX_ERR_CONTENT. */
    wfx_status (*serve)(void *instance, bool *asked, wfx_error *err);

    /* Whether the plugin gives a sign that it has a setting's file, which it may have without one.
     * May be NULL if no control is a file. */
    bool (*shows_file)(void *instance, const wfx_plugin_setting *setting);

    /* Takes effect in the next run. Not for files. [audio-thread] */
    void (*set)(void *instance, size_t control, double number);

    /* 1 to block_frames frames, with the side chains after the main inputs. No two buffers overlap,
     * and the plugin may overwrite the inputs. It does not allocate, lock or wait when live.
     * [audio-thread] */
    void (*run)(void *instance, float *const *in, float *const *out, uint32_t frames);

    /* As the plugin reports it, which many do only once they have run. */
    uint32_t (*latency_frames)(void *instance);

    /* Whether the plugin has given notice of a new latency since the last call. If NULL,
     * latency_frames() may be called on the audio thread instead. [audio-thread] */
    bool (*latency_moved)(void *instance);

    void (*destroy)(void *instance);
};

/* Around every [set-up] call of a format. `title` is whom to blame for a crash, or NULL. */
void wfx_formats_lock(const char *title);
void wfx_formats_unlock(void);

extern const wfx_format wfx_lv2_format, wfx_ladspa_format, wfx_clap_format;

#endif
