#include "host/plugins/sandbox/exchange.h"

#include <errno.h>
#include <linux/futex.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <warpfx/counts.h>

#include "host/base/clock.h"

enum {
    CACHE_LINE_BYTES = 64,
    AMPLE_FRAMES = 16384, /* per call, which makes the cost of a round trip negligible */
};

wfx_status wfx_exchange_map(wfx_exchange *self, int file, const wfx_adapted *adapted,
                            uint32_t max_frames, wfx_error *err)
{
    const uint32_t frames =
        (uint32_t)wfx_min(max_frames, wfx_max(AMPLE_FRAMES, adapted->setup.block_frames));
    const uint32_t inputs = adapted->channels + adapted->sidechain_channels;
    const uint32_t outputs = adapted->instances * adapted->info->outputs;
    const size_t max_commands = adapted->info->control_count + (size_t)2 * WFX_MAX_BLOCK_EVENTS;
    const size_t in_at = wfx_round_up(sizeof *self->shared, CACHE_LINE_BYTES);
    const size_t out_at = in_at + sizeof(double) * inputs * frames;
    const size_t commands_at = out_at + sizeof(double) * outputs * frames;
    const size_t bytes = commands_at + max_commands * sizeof(wfx_command);

    /* Populated, so that the audio thread meets no page fault. */
    const int flags = MAP_SHARED | (adapted->setup.live ? MAP_POPULATE : 0);
    char *memory = file >= 0 && ftruncate(file, (off_t)bytes) == 0
                       ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, file, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
        return wfx_fail(err, WFX_ERR_MEMORY,
                        "cannot share memory with the plugin: %s; check 'ulimit -a', or give "
                        "host.sandbox=off",
                        strerror(errno));
    *self = (wfx_exchange){(wfx_shared *)memory,
                           (wfx_command *)(memory + commands_at),
                           bytes,
                           max_commands,
                           frames,
                           {.channels = inputs, .f64 = (double *)(memory + in_at)},
                           {.channels = outputs, .f64 = (double *)(memory + out_at)}};
    return WFX_OK;
}

void wfx_exchange_unmap(wfx_exchange *self)
{
    if (self->shared)
        munmap(self->shared, self->bytes);
    *self = (wfx_exchange){0};
}

static long futex(atomic_uint *word, int operation, unsigned value, const struct timespec *until)
{
    return syscall(SYS_futex, word, operation, value, until, NULL, FUTEX_BITSET_MATCH_ANY);
}

static struct timespec time_of(double seconds)
{
    const time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

bool wfx_exchange_is_idle(const wfx_exchange *self, pid_t thread)
{
    const wfx_shared *shared = self->shared;
    return thread && shared->answered == shared->asked &&
           (pid_t)(shared->lock & FUTEX_TID_MASK) != thread;
}

void wfx_exchange_post(const wfx_exchange *self)
{
    self->shared->asked++;
    futex(&self->shared->asked, FUTEX_WAKE, 1, NULL);
}

/* Waits on a priority-inheriting futex. Returns false if the kernel has none, and the caller must
 * then wait in another way. */
static bool lend_priority(wfx_shared *shared, double deadline_seconds)
{
    /* FUTEX_LOCK_PI takes its time-out on CLOCK_REALTIME only. */
    const struct timespec until =
        time_of(wfx_clock_seconds(CLOCK_REALTIME) + (deadline_seconds - wfx_seconds()));
    return shared->lock == 0 || futex(&shared->lock, FUTEX_LOCK_PI, 0, &until) == 0 ||
           errno == ETIMEDOUT || errno == ESRCH;
}

bool wfx_exchange_ask(const wfx_exchange *self, const _Atomic pid_t *thread,
                      double deadline_seconds)
{
    wfx_shared *shared = self->shared;
    const pid_t asked_thread = *thread;
    const bool is_bounded = deadline_seconds < INFINITY;
    const unsigned count = shared->asked + 1;
    shared->lock = is_bounded ? (unsigned)asked_thread : 0;
    wfx_exchange_post(self);

    if (!is_bounded || !lend_priority(shared, deadline_seconds)) {
        const struct timespec until = time_of(is_bounded ? deadline_seconds : 0);
        shared->is_awaited = true;
        for (unsigned seen;
             (seen = shared->answered) != count && asked_thread && *thread == asked_thread;)
            if (futex(&shared->answered, FUTEX_WAIT_BITSET, seen, is_bounded ? &until : NULL) !=
                    0 &&
                errno == ETIMEDOUT)
                break;
        shared->is_awaited = false;
    }
    return shared->answered == count && asked_thread && *thread == asked_thread;
}

void wfx_exchange_interrupt(const wfx_exchange *self)
{
    self->shared->answered--;
    futex(&self->shared->answered, FUTEX_WAKE, 1, NULL);
}

void wfx_exchange_clear(const wfx_exchange *self)
{
    self->shared->answered = self->shared->asked;
}

unsigned wfx_exchange_await(const wfx_exchange *self)
{
    wfx_shared *shared = self->shared;
    unsigned count;
    while ((count = shared->asked) == shared->answered)
        futex(&shared->asked, FUTEX_WAIT, count, NULL);
    return count;
}

void wfx_exchange_answer(const wfx_exchange *self, unsigned count, pid_t thread)
{
    wfx_shared *shared = self->shared;
    /* Read first, as the host may ask again as soon as it has an answer that came with no lock. */
    const bool has_lock = (pid_t)(shared->lock & FUTEX_TID_MASK) == thread;
    shared->answered = count;
    if (shared->is_awaited)
        futex(&shared->answered, FUTEX_WAKE, 1, NULL);
    unsigned uncontended = (unsigned)thread;
    if (has_lock && !atomic_compare_exchange_strong(&shared->lock, &uncontended, 0))
        futex(&shared->lock, FUTEX_UNLOCK_PI, 0, NULL);
}
