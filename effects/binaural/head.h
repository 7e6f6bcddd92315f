/* A listener's head: what reaches each ear from each of many directions. */
#ifndef WFX_BINAURAL_HEAD_H
#define WFX_BINAURAL_HEAD_H

#include <warpfx/host.h>
#include <warpfx/layout.h>

/* The most directions in one clip are those of a ring and the front pair. */
enum { WFX_EARS = 2, WFX_RING_MEASUREMENTS = 72, WFX_MAX_DIRECTIONS = WFX_RING_MEASUREMENTS + 2 };

/* In degrees: to the left of straight ahead, and above the ears. */
typedef struct wfx_head_direction {
    double azimuth, elevation;
} wfx_head_direction;

/* A unit vector and a distance. */
typedef struct wfx_position {
    double ahead, left, up, distance;
} wfx_position;

typedef struct wfx_head {
    uint32_t rate_hz;
    size_t measurements, frames;
    wfx_position *sources; /* by measurement */
    float *taps;           /* by measurement, then by ear with the left first */
    float *delays;         /* in frames: none, one for each ear, or one for each response */
    size_t delay_count;
} wfx_head;

wfx_position wfx_position_at(wfx_head_direction direction, double distance);

static inline float *wfx_head_taps(const wfx_head *head, size_t measurement, size_t ear)
{
    return head->taps + (measurement * WFX_EARS + ear) * head->frames;
}

/* The measurement that is nearest by angle alone, so that sets at any distance work. */
size_t wfx_head_nearest(const wfx_head *head, wfx_position wanted);

/* The responses measured nearest to some directions, with the file's delays in them: the left ear
 * and the right for each in turn. Time zero is frame *lead_frames. `path` is for messages. On
 * failure *out is empty. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_head_responses(const wfx_host *host, const char *path, const wfx_head *head,
                              const wfx_head_direction *directions, uint32_t count, wfx_clip *out,
                              size_t *lead_frames, wfx_error *err);

/* The same for measurements that are chosen already, and at most so many of their taps. The lead is
 * at least what *lead_frames arrives as. */
wfx_status wfx_head_gather(const wfx_host *host, const wfx_head *head, const size_t *chosen,
                           uint32_t count, size_t most_taps, wfx_clip *out, size_t *lead_frames,
                           wfx_error *err);

#endif
