/* What each plugin is, and which port is which. packaging/lv2 makes both this table and the
 * bundle's Turtle from the keys that the library declares. */
#ifndef WFX_LV2_DESCRIPTION_H
#define WFX_LV2_DESCRIPTION_H

#include <warpfx/param.h>

#define DAW_URI "urn:warpfx:"

/* Even an amp is stereo: Ardour 7 doubles a mono plugin for a stereo track, and loses its file. */
enum { DAW_CHANNELS = 2, DAW_AUDIO_PORTS = 2 * DAW_CHANNELS };

enum { DAW_MAX_CONTROLS = 32, DAW_MAX_POINTS = 16 };

/* A word, and the value of the port that stands for it. */
typedef struct daw_point {
    const char *word;
    float value;
} daw_point;

/* A key as a control port. A choice or a switch is the nearest of its points. A number may have
 * one point, which lies below all that it takes. */
typedef struct daw_control {
    const char *key;
    const char *unit;
    wfx_param_type type;
    bool glides;
    double min, max; /* the key's own, which a port may narrow */
    float fallback;
    size_t point_count;
    daw_point points[DAW_MAX_POINTS];
} daw_control;

typedef struct daw_description {
    const char *uri;
    const char *effect;   /* NULL if its file is a preset */
    const char *file_key; /* NULL if it takes no file */
    const char *file_uri;
    size_t control_count;
    const daw_control *controls;
} daw_description;

/* The audio inputs come first, then the outputs, then these, and then the controls. Only a plugin
 * with a file has the last two, since simple hosts refuse atom ports. */
typedef enum daw_port {
    DAW_PORT_LATENCY,
    DAW_PORT_STATUS,
    DAW_PORT_FREEWHEEL,
    DAW_PORT_EVENTS,
    DAW_PORT_NOTIFY,
    DAW_PORT_COUNT,
} daw_port;

static inline uint32_t daw_first_control(bool has_file)
{
    return DAW_AUDIO_PORTS + (has_file ? DAW_PORT_COUNT : DAW_PORT_EVENTS);
}

/* What DAW_PORT_STATUS shows. */
typedef enum daw_status {
    DAW_PLAYING,
    DAW_LOADING,
    DAW_NO_FILE,
    DAW_FAILED,
    DAW_STATUS_COUNT,
} daw_status;

#endif
