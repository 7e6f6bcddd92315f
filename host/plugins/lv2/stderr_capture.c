#include "host/plugins/lv2/stderr_capture.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void wfx_stderr_capture_begin(wfx_stderr_capture *capture)
{
    *capture = (wfx_stderr_capture){.standard_error = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    capture->caught = capture->standard_error < 0 ? -1 : memfd_create("lilv", MFD_CLOEXEC);
    /* Without the lock, another thread's message would be lost, and mistaken for lilv's. */
    flockfile(stderr);
    fflush(stderr);
    if (capture->caught >= 0)
        dup2(capture->caught, STDERR_FILENO);
}

void wfx_stderr_capture_end(wfx_stderr_capture *capture)
{
    char *line = capture->first_line;
    if (capture->caught >= 0) {
        fflush(stderr);
        dup2(capture->standard_error, STDERR_FILENO);
        if (pread(capture->caught, line, sizeof capture->first_line - 1, 0) > 0)
            line[strcspn(line, "\n")] = '\0';
        close(capture->caught);
    }
    funlockfile(stderr);
    if (capture->standard_error >= 0)
        close(capture->standard_error);
}
