#include "host/card/realtime.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* Above the kernel's interrupt threads, which run at 50. */
enum { AUDIO_PRIORITY = 70 };

static int current_priority(pthread_t thread)
{
    int policy;
    struct sched_param now;
    return pthread_getschedparam(thread, &policy, &now) == 0 ? now.sched_priority : 0;
}

static int try_priority(pthread_t thread, int priority)
{
    const struct sched_param wanted = {.sched_priority = priority};
    return pthread_setschedparam(thread, SCHED_FIFO, &wanted) == 0 ? priority : 0;
}

int wfx_realtime_promote(pthread_t audio_thread)
{
    int priority = current_priority(audio_thread);
    if (!priority)
        priority = try_priority(audio_thread, AUDIO_PRIORITY);
    struct rlimit limit;
    if (!priority && getrlimit(RLIMIT_RTPRIO, &limit) == 0 && limit.rlim_cur < AUDIO_PRIORITY)
        priority = try_priority(audio_thread, (int)limit.rlim_cur);
    return priority ? priority - 1 : 0;
}

bool wfx_realtime_lock_memory(void)
{
    /* Under a limit, locking future pages would make an allocation fail once it is reached. */
    struct rlimit limit;
    const bool unlimited =
        getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
    /* Only pages that are touched: stacks and drivers reserve far more than they use. */
    return mlockall(MCL_CURRENT | MCL_ONFAULT | (unlimited ? MCL_FUTURE : 0)) == 0;
}

void wfx_realtime_advise(bool promoted, bool locked, wfx_listener listener)
{
    if (promoted && locked)
        return;
    wfx_tell(listener, WFX_NOTE,
             "running without %s%s%s, so a busy system may cause dropouts; allow 'rtprio 95' and "
             "'memlock unlimited' in /etc/security/limits.conf",
             promoted ? "" : "real-time priority", promoted || locked ? "" : " or ",
             locked ? "" : "locked memory");
}
