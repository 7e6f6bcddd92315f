/* The interface that each third-party plugin format implements. What all formats share (keys,
 * channels, latency, tails and bad samples) is done once, above this interface. */
#ifndef WFX_PLUGINS_FORMAT_H
#define WFX_PLUGINS_FORMAT_H

#include <limits.h>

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
    bool is_gain;                                   /* a factor, which may be given in dB */
    /* Those three as the plugin shows them, if that is not as the numbers; or NULL. */
    char *shown_min, *shown_max, *shown_fallback;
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

/* A plugin, described but not running. Its strings and arrays are from malloc(), and
 * sandbox/message.c lists them. */
typedef struct wfx_plugin_info {
    const wfx_format *format;
    char *name;
    char *maker;              /* may be NULL */
    uint32_t inputs, outputs; /* of main audio */
    uint32_t sidechain_inputs;
    bool guessed_sidechains; /* from their names, as the format marks none */
    bool takes_midi;
    bool reports_latency;
    bool needs_fixed_blocks;     /* every run must be of the same power of two */
    uint32_t min_block_frames;   /* 0 if any will do; more than 1 only with fixed blocks */
    wfx_audio_port *audio_ports; /* only for display */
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

/* For a plugin that has been loaded a second time. Errors: WFX_ERR_CONTENT if it has changed. */
wfx_status wfx_plugin_info_check_same(const wfx_plugin_info *info, const wfx_plugin_info *again,
                                      wfx_error *err);

/* A control's default at a rate. If none is stated, it is the nearest to 0 within its bounds. */
double wfx_plugin_default(const wfx_plugin_control *control, uint32_t rate_hz);

/* The value that the user gave one control. */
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
    bool sidechain;         /* whether anything feeds those inputs */
    double tempo_bpm;       /* at the start */
    const char *preset;     /* a name, or NULL */
    const char *state_path; /* a saved state, or NULL */
    const wfx_plugin_setting *settings;
    size_t setting_count;
} wfx_plugin_setup;

/* Frees the settings, their paths and the state's path, but not the preset's name. */
void wfx_setup_release(const wfx_plugin_setup *setup);

/* How many of the settings are files. */
size_t wfx_setup_files(const wfx_plugin_setup *setup);

/* Whether it has a preset, a state or a file. */
bool wfx_setup_loads(const wfx_plugin_setup *setup);

enum { WFX_MIDI_EVENT = INT32_MAX, WFX_MAX_BLOCK_EVENTS = 1024 };

/* A control's new value, or a MIDI message. */
typedef struct wfx_plugin_event {
    uint32_t frame;   /* within the block */
    uint32_t control; /* an index, and not a file's; or WFX_MIDI_EVENT, if it takes MIDI */
    union {
        double number; /* within its bounds */
        uint8_t midi[3];
    };
} wfx_plugin_event;

enum { WFX_BEATS_PER_BAR = 4, WFX_BEAT_UNIT = 4 };

/* Where a block begins. The tempo holds for the whole block. */
typedef struct wfx_transport {
    double tempo_bpm;
    double beats;
    int64_t frame;
    bool rolling; /* false until the first sound; the position stays at 0 */
} wfx_transport;

/* The events and transport of one run. Most plugins would take a new value at the start of its
 * block, so a block begins at each. Only MIDI falls later, unless the plugin needs fixed blocks. */
typedef struct wfx_plugin_block {
    uint32_t frames; /* 1 to block_frames */
    uint32_t event_count;
    wfx_transport transport;
    wfx_plugin_event events[WFX_MAX_BLOCK_EVENTS]; /* in the order of their frames */
} wfx_plugin_block;

/* An instance's status after a run. */
typedef struct wfx_plugin_report {
    uint32_t latency_frames; /* as latency_frames() last gave it, or newer */
    bool wants_service;      /* a call of serve() is due */
    bool wants_restart;      /* which only a serve() between runs can give it */
} wfx_plugin_report;

#define WFX_ENDLESS_TAIL UINT32_MAX

/* Called for each plugin that is found, with the values of the format's selectors; an unused one is
 * NULL. */
typedef void wfx_plugin_found(void *context, const char *const *selectors);

/* Callbacks that receive what determines a plugin's sound, besides its controls. */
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

    /* Writes the folder of a plugin that search() named. NULL if the first selector is a path. */
    void (*locate)(const char *selector, char path[static PATH_MAX]);

    /* Names each plugin behind a first selector. May be NULL if there is always just one.
     * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
    wfx_status (*expand)(const char *selector, wfx_plugin_found *found, void *context,
                         wfx_error *err);

    /* Fills a zeroed description of a plugin, which stays loaded until the process ends. The caller
     * frees all but `own` after a failure. A plugin that needs what the host lacks is refused here,
     * by name. Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
    wfx_status (*describe)(const char *const *selectors, wfx_plugin_info *info, wfx_error *err);

    /* Reports the plugin to the tracer, and a preset or a state if one is not NULL. May be NULL if
     * the first selector is the one file that counts. */
    void (*trace)(const wfx_plugin_info *info, const char *preset, const char *state_path,
                  const wfx_tracer *tracer);

    /* The number for a value as the plugin shows it, such as "5 ms" or "4". It needs no instance.
     * May be NULL. Errors: WFX_ERR_ARGUMENT if the control has no such value, WFX_ERR_CONTENT. */
    wfx_status (*parse)(const wfx_plugin_info *info, size_t control, const char *text,
                        double *number, wfx_error *err);

    /* An active instance that has been given its files, and has yet to settle. The caller destroys
     * a non-NULL *instance even after a failure.
     * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
    wfx_status (*instantiate)(const wfx_plugin_info *info, const wfx_plugin_setup *setup,
                              void **instance, wfx_error *err);

    /* Does what the plugin has asked of the host, and sets *asked if it has asked for anything
     * since the last call. Unless `between_runs`, another thread may be in run(), so a restart is
     * left undone. May be NULL. Errors: WFX_ERR_CONTENT. */
    wfx_status (*serve)(void *instance, bool between_runs, bool *asked, wfx_error *err);

    /* Whether there is evidence that the plugin has loaded a setting's file. It may have loaded it
     * even if there is none. May be NULL if no control is a file. */
    bool (*shows_file)(void *instance, const wfx_plugin_setting *setting);

    /* The side chains follow the main inputs. No two buffers overlap, and the plugin may overwrite
     * the inputs. It does not allocate, lock or wait when live. [audio-thread] */
    wfx_plugin_report (*run)(void *instance, float *const *in, float *const *out,
                             const wfx_plugin_block *block);

    /* As the plugin reports it, which many do only once they have run. Between runs. */
    uint32_t (*latency_frames)(void *instance);

    /* As the plugin states it: 0 if it does not, or WFX_ENDLESS_TAIL. Between runs. May be NULL. */
    uint32_t (*tail_frames)(void *instance);

    /* Writes what a setup's `state_path` takes. Another thread may be in run(). NULL unless it
     * `takes_state`. Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
    wfx_status (*save_state)(void *instance, const char *path, wfx_error *err);

    void (*destroy)(void *instance);
};

/* Around every [set-up] call of a format. */
void wfx_formats_lock(void);
void wfx_formats_unlock(void);

/* Runs a job on the one thread that makes all those calls, and waits. NULL unless there is such a
 * thread, as in a sandbox's child. */
extern void (*wfx_formats_call_main_thread)(void (*job)(void *), void *argument);

extern const wfx_format wfx_lv2_format, wfx_ladspa_format, wfx_clap_format, wfx_vst3_format;

#endif
