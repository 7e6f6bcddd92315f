/* A listener's head, as a SOFA file describes it. */
#ifndef WFX_BINAURAL_HEAD_H
#define WFX_BINAURAL_HEAD_H

#include <warpfx/host.h>

/* <mysofa.h> has a member named I, so it cannot go where <complex.h> does. */
struct MYSOFA_HRTF;

enum { WFX_EARS = 2, WFX_MAX_DIRECTIONS = 8 };

/* On success, release it with wfx_head_release(). Errors: WFX_ERR_FILE, WFX_ERR_CONTENT. */
wfx_status wfx_head_read(const char *path, struct MYSOFA_HRTF **out, wfx_error *err);
void wfx_head_release(struct MYSOFA_HRTF *head);

/* The responses measured nearest to some level directions, in degrees to the left, with the file's
 * delays in them: the left ear and the right for each in turn. `path` is for messages. On failure
 * *out is empty. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_head_listen(const wfx_host *host, const char *path, const struct MYSOFA_HRTF *head,
                           const float *azimuths, uint32_t count, wfx_clip *out, wfx_error *err);

#endif
