/* Linking TagLib would add a twentieth to the time of a short WAV job, and C++ cannot be called
 * through dlsym(). So taglib.cpp is a shared object, which is embedded here and opened on demand.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/io/taglib.h"

__asm__(".pushsection .rodata\n"
        "wfx_taglib_object: .incbin \"" WFX_TAGLIB_OBJECT "\"\n"
        "wfx_taglib_object_end:\n"
        ".popsection");
__attribute__((visibility("hidden"))) extern const char wfx_taglib_object[],
    wfx_taglib_object_end[];

static const wfx_taglib *functions;
static char failure[256];

static void load(void)
{
    /* Left open, so that no later object is taken for this one by its path. */
    const int fd = memfd_create("warpfx-taglib", MFD_CLOEXEC);
    const ssize_t bytes = wfx_taglib_object_end - wfx_taglib_object;
    if (fd < 0 || write(fd, wfx_taglib_object, (size_t)bytes) != bytes) {
        snprintf(failure, sizeof failure, "%s", strerror(errno));
        return;
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    void *object = dlopen(path, RTLD_NOW);
    functions = object ? dlsym(object, "wfx_taglib_functions") : NULL;
    if (!functions)
        snprintf(failure, sizeof failure, "%s", dlerror());
}

const wfx_taglib *wfx_taglib_load(const char **cause)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *cause = failure;
    return functions;
}
