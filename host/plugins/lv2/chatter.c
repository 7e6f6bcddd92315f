#include "host/plugins/lv2/chatter.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void wfx_lv2_chatter_catch(wfx_lv2_chatter *chatter)
{
    *chatter = (wfx_lv2_chatter){.standard_error = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    chatter->caught = chatter->standard_error < 0 ? -1 : memfd_create("lilv", MFD_CLOEXEC);
    /* Another thread's message would be lost, and taken for a complaint. */
    flockfile(stderr);
    fflush(stderr);
    if (chatter->caught >= 0)
        dup2(chatter->caught, STDERR_FILENO);
}

void wfx_lv2_chatter_release(wfx_lv2_chatter *chatter)
{
    char *line = chatter->first_line;
    if (chatter->caught >= 0) {
        fflush(stderr);
        dup2(chatter->standard_error, STDERR_FILENO);
        if (pread(chatter->caught, line, sizeof chatter->first_line - 1, 0) > 0)
            line[strcspn(line, "\n")] = '\0';
        close(chatter->caught);
    }
    funlockfile(stderr);
    if (chatter->standard_error >= 0)
        close(chatter->standard_error);
}
