/* The cache of rates: a file for each device, with a name and a number on each line. */
#include "host/device/rates.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "host/base/folders.h"

/* A card that was busy with another's work when it was timed is not misjudged for ever. */
enum { KEEP_SECONDS = 7 * 24 * 3600 };

const char *const wfx_rate_names[WFX_RATE_COUNT] = {
    "start_seconds",           "launch_seconds",
    "round_trip_seconds",      "transfer_bytes_per_second",
    "memory_bytes_per_second", "flops_per_second",
};

/* Far wider than any device, and false for a NaN. */
static bool is_credible(wfx_rate rate, double value)
{
    return rate <= WFX_TRIP_SECONDS ? value >= 1e-9 && value <= 1e3 : value >= 1 && value <= 1e18;
}

/* False if the user has no cache. By the XDG rules, a relative XDG_CACHE_HOME is ignored. */
static bool find_path(wfx_backend backend, const wfx_device_info *info, char path[PATH_MAX])
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-";
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s-%.128s-%u-%s-" WFX_VERSION, wfx_backend_names[backend],
             info->name, info->compute_units, info->driver);
    for (char *c = name; *c; c++)
        if (!strchr(plain, *c))
            *c = '_';

    char cache[PATH_MAX];
    return wfx_xdg_folder("XDG_CACHE_HOME", "~/.cache", cache) &&
           snprintf(path, PATH_MAX, "%s/warpfx/gpus/%s", cache, name) < PATH_MAX;
}

static bool parse(const char *text, wfx_rates *out)
{
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT; rate++) {
        const size_t length = strlen(wfx_rate_names[rate]);
        if (strncmp(text, wfx_rate_names[rate], length) != 0)
            return false;
        char *end;
        out->of[rate] = strtod(text + length, &end);
        if (*end != '\n' || !is_credible(rate, out->of[rate]))
            return false;
        text = end + 1;
    }
    return true;
}

bool wfx_rates_recall(wfx_backend backend, const wfx_device_info *info, wfx_rates *out)
{
    char path[PATH_MAX];
    const int fd =
        find_path(backend, info, path) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    struct stat file;
    char text[512] = "";
    const bool recent = fstat(fd, &file) == 0 && labs(time(NULL) - file.st_mtime) < KEEP_SECONDS;
    const bool known = recent && read(fd, text, sizeof text - 1) > 0 && parse(text, out);
    close(fd);
    return known;
}

/* Runs that race each rename a whole file of their own, and the last one stays. */
void wfx_rates_remember(wfx_backend backend, const wfx_device_info *info, const wfx_rates *rates)
{
    char path[PATH_MAX], draft[PATH_MAX + sizeof ".XXXXXX"];
    if (!find_path(backend, info, path) || wfx_make_parents(path) != 0)
        return;
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    const int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return;

    bool whole = true;
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT && whole; rate++)
        whole = dprintf(fd, "%s %.17g\n", wfx_rate_names[rate], rates->of[rate]) > 0;
    if (close(fd) != 0 || !whole || rename(draft, path) != 0)
        unlink(draft);
}
