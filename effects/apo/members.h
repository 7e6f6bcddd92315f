/* Turns a configuration's commands into a short series of cascades, convolvers and copies.
 *
 * Between two copies every command is a linear filter of single channels, so they can run in any
 * order. The filters of one selection share a cascade, convolutions of different channels share a
 * convolver, and delays and plain gains become part of the next copy. [set-up] */
#ifndef WFX_APO_MEMBERS_H
#define WFX_APO_MEMBERS_H

#include "effects/eq/cascade.h"
#include "effects/matrix/copy.h"

enum { WFX_MAX_DELAY_SECONDS = 60 };

typedef struct wfx_members wfx_members;

/* No copy may have more than `max_channels` outputs. NULL if memory ran out. */
wfx_members *wfx_members_create(const wfx_host *host, wfx_stream input, uint32_t max_channels);

/* Accepts NULL. */
void wfx_members_destroy(wfx_members *members);

/* Below, `selected` has a flag for each present channel, and the errors are WFX_ERR_CONTENT and
 * WFX_ERR_MEMORY, and those of reading a sound. */

/* The cascade that takes these channels' bands, until the next copy. */
wfx_status wfx_members_cascade(wfx_members *members, const bool *selected, wfx_cascade **out,
                               wfx_error *err);

wfx_status wfx_members_delay(wfx_members *members, const bool *selected, double frames,
                             wfx_error *err);

/* The selected channels use the file's channels in turn. */
wfx_status wfx_members_convolve(wfx_members *members, const bool *selected, const char *path,
                                wfx_error *err);

/* An output that no term names keeps its sound, or is silent if it is new. */
wfx_status wfx_members_copy(wfx_members *members, const wfx_copy_term *terms, size_t count,
                            uint32_t outputs, wfx_error *err);

/* Drops any channels after the first so many. */
wfx_status wfx_members_keep(wfx_members *members, uint32_t channels, wfx_error *err);

/* If all so far is one cascade that every channel has, or nothing, sets *out and returns true. */
bool wfx_members_as_cascade(const wfx_members *members, wfx_cascade *out);

/* Gives the shape its members, outputs and tail. Nothing may be added afterwards. */
wfx_status wfx_members_finish(wfx_members *members, wfx_shape *shape, wfx_error *err);

#endif
