/* Makes an instance's processor play what its controls and its file say. What is heard depends on
 * those alone, so a project sounds the same when it is opened again. [the instance's lock held] */
#ifndef WFX_LV2_CHAIN_H
#define WFX_LV2_CHAIN_H

#include "host/lv2/instance.h"

/* Whether a move of the control needs a reload, and not just an event. Before the first frame, an
 * effect opens with its values, just as in a render. On a GPU, a shorter pre-delay may need another
 * plan. [any thread, no lock needed] */
static inline bool daw_must_load(const daw_instance *instance, const daw_control *control)
{
    return !control->glides || !instance->has_played || instance->is_on_gpu;
}

/* Starts from silence, making the processor if there is none. [processing stopped] */
void daw_chain_restart(daw_instance *instance);

/* Loads whatever has changed, and polls. It does nothing before the first restart. */
void daw_chain_update(daw_instance *instance);

/* Takes a path shorter than PATH_MAX, or "" for none, and forgets the last one's links. */
void daw_chain_set_file(daw_instance *instance, const char *path);

/* Takes the file that the audio thread was given, if it was given one. */
void daw_chain_fetch_file(daw_instance *instance);

/* Adds copies, if there is room. */
void daw_chain_add_link(daw_instance *instance, const char *key, const char *path);

/* [processing stopped, no lock needed] */
void daw_chain_release(daw_instance *instance);

#endif
