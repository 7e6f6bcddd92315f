/* One instance of a plugin, as the files of host/lv2 share it. */
#ifndef WFX_LV2_INSTANCE_H
#define WFX_LV2_INSTANCE_H

#include <pthread.h>
#include <semaphore.h>

#include <lv2/atom/forge.h>
#include <lv2/core/lv2.h>
#include <lv2/log/log.h>
#include <warpfx/warpfx.h>

#include "host/lv2/description.h"
#include "host/lv2/mailbox.h"
#include "host/lv2/pace.h"

enum { DAW_MAX_BLOCK_FRAMES = 8192, DAW_MAX_LINKS = 64 };

/* A file that a preset names. The host keeps it with the project, as it does the preset. */
typedef struct daw_link {
    char *key; /* ID.KEY */
    char *path;
} daw_link;

typedef struct daw_urids {
    LV2_URID file, patch_get, patch_set, patch_property, patch_value, position, tempo;
    LV2_URID error, warning;
} daw_urids;

typedef struct daw_instance daw_instance;
struct daw_instance {
    const daw_description *description;
    uint32_t rate_hz, block_frames;
    const LV2_URID_Map *map; /* NULL, like `log`, if the host has none */
    const LV2_Log_Log *log;
    daw_urids urids;
    pthread_t creator;

    /* Replaced only by activate(). NULL before that, or if memory ran out. */
    wfx_processor *processor;

    /* From the audio thread. `requests` counts the changes that it cannot make itself. */
    _Atomic float values[DAW_MAX_CONTROLS], tempo_bpm;
    daw_mailbox chosen;
    atomic_uint requests;
    atomic_bool is_awaited; /* it sleeps on `progress` until they are served */
    atomic_bool has_played; /* since activate() */

    /* To the audio thread. */
    _Atomic uint64_t handles[DAW_MAX_CONTROLS]; /* 0 for a key that cannot glide */
    _Atomic uint32_t latency_frames;
    _Atomic daw_status status;
    atomic_uint served, loads;
    atomic_bool is_change_waiting; /* for old effects to ring out */
    atomic_bool is_on_gpu;
    daw_mailbox shown;
    sem_t progress;

    /* Under the lock, which is also that of the processor's control-thread calls. */
    pthread_mutex_t lock;
    char path[PATH_MAX];
    daw_link links[DAW_MAX_LINKS];
    size_t link_count;
    float loaded[DAW_MAX_CONTROLS], loaded_bpm;
    bool has_new_file;
    bool was_edited; /* while it played */
    wfx_error logged;

    /* The control thread's list. */
    daw_instance *next;
    bool is_listed;

    /* The audio thread's own. */
    float *audio[DAW_AUDIO_PORTS];
    void *ports[DAW_PORT_COUNT];
    const float *controls[DAW_MAX_CONTROLS];
    float sent[DAW_MAX_CONTROLS];
    unsigned seen_loads;
    bool must_notify;
    daw_pace pace;
    LV2_Atom_Forge forge;
    float *samples; /* the processor's input and output */
};

#endif
