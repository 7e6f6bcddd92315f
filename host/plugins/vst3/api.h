/* VST3's interfaces in C. An object is a pointer to a pointer to its methods, so one of ours is a
 * struct that begins with that pointer. */
#ifndef WFX_PLUGINS_VST3_API_H
#define WFX_PLUGINS_VST3_API_H

/* The headers use these names without declaring them. */
typedef struct v3_attribute_list v3_attribute_list;
typedef struct v3_event_handler v3_event_handler;
typedef struct v3_timer_handler v3_timer_handler;

#include <travesty/audio_processor.h>
#include <travesty/component.h>
#include <travesty/edit_controller.h>
#include <travesty/factory.h>
#include <travesty/host.h>

_Static_assert(sizeof(struct v3_plugin_base) == 5 * sizeof(void *), "needs -fms-extensions");

/* Another interface of a plugin's object, or NULL. Give it back with wfx_vst3_release(). */
static inline void *wfx_vst3_query(void *object, const v3_tuid iid)
{
    void *found = NULL;
    if (!object || (*(struct v3_funknown **)object)->query_interface(object, iid, &found) != V3_OK)
        return NULL;
    return found;
}

/* Accepts NULL. */
static inline void wfx_vst3_release(void *object)
{
    if (object)
        (*(struct v3_funknown **)object)->unref(object);
}

/* The query_interface() of one of our objects, whose one interface is `own`. */
static inline v3_result wfx_vst3_query_own(void *self, const v3_tuid own, const v3_tuid iid,
                                           void **out)
{
    *out = v3_tuid_match(iid, own) || v3_tuid_match(iid, v3_funknown_iid) ? self : NULL;
    if (!*out)
        return V3_NO_INTERFACE;
    (*(struct v3_funknown **)self)->ref(self);
    return V3_OK;
}

/* The ref() and unref() of one that outlives the plugin's use of it. */
static inline uint32_t wfx_vst3_uncounted(void *self)
{
    (void)self;
    return 1;
}

#define WFX_VST3_UNCOUNTED(query) \
    .query_interface = (query), .ref = wfx_vst3_uncounted, .unref = wfx_vst3_uncounted

#endif
