#include "host/card/realtime.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "host/card/rtkit.h"

/* Above the kernel's interrupt threads, which run at 50. */
enum { AUDIO_PRIORITY = 70 };

static int current_priority(pid_t thread)
{
    struct sched_param now;
    return sched_getparam(thread, &now) == 0 ? now.sched_priority : 0;
}

static int try_priority(pid_t thread, int priority)
{
    const struct sched_param wanted = {.sched_priority = priority};
    return sched_setscheduler(thread, SCHED_FIFO, &wanted) == 0 ? priority : 0;
}

int wfx_realtime_promote(pid_t audio_thread)
{
    int priority = current_priority(audio_thread);
    if (!priority)
        priority = try_priority(audio_thread, AUDIO_PRIORITY);
    struct rlimit limit;
    if (!priority && getrlimit(RLIMIT_RTPRIO, &limit) == 0 && limit.rlim_cur < AUDIO_PRIORITY)
        priority = try_priority(audio_thread, (int)limit.rlim_cur);
    if (!priority)
        priority = wfx_rtkit_promote(audio_thread, AUDIO_PRIORITY);
    return priority ? priority - 1 : 0;
}

static bool is_worker(pid_t thread)
{
    char path[64], name[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/comm", (int)thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const bool named = fgets(name, sizeof name, file) && !strcmp(name, "warpfx-worker\n");
    fclose(file);
    return named;
}

bool wfx_realtime_promote_workers(int priority)
{
    DIR *threads = priority ? opendir("/proc/self/task") : NULL;
    bool promoted = priority != 0;
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread && !current_priority(thread) && is_worker(thread))
            promoted = wfx_rtkit_promote(thread, priority) && promoted;
    }
    if (threads)
        closedir(threads);
    return promoted;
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
