/* One plugin in lv2_host, by way of lilv. Any failure ends the program. */
#ifndef WFX_TESTS_LV2_SLOT_H
#define WFX_TESTS_LV2_SLOT_H

#include <lilv/lilv.h>

enum { SLOT_MAX_FRAMES = 32768 };

/* What the host has beside urid:map and a log, which goes to standard output. */
typedef struct slot_offer {
    int32_t nominal_frames, max_frames; /* with neither, there are no options */
    bool has_worker;
    bool has_nothing; /* not even those two */
    bool is_in_place; /* each output is the other side's input */
} slot_offer;

typedef struct slot slot;

slot *slot_create(LilvWorld *world, const char *uri, slot_offer offer);
void slot_destroy(slot *self);

LilvInstance *slot_instance(const slot *self);
float *slot_control(slot *self, const char *symbol);

/* These go with the next run. A NULL path asks for the plugin's files. */
void slot_send_file(slot *self, const char *property, const char *path);
void slot_send_tempo(slot *self, float bpm);

/* `source` is a state.ttl, or the URI of a preset. */
void slot_restore(slot *self, const char *source);
void slot_save(slot *self, const char *folder);

/* Takes interleaved stereo, and adds to it. It calls nothing but
 * the plugin. */
void slot_run(slot *self, const float *in, float *out, uint32_t frames);

/* After a run: prints the paths that the plugin has sent. */
void slot_print_files(const slot *self);

#endif
