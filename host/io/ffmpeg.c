#include "host/io/ffmpeg.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 40 };

/* Only containers of sound. A playlist would have ffmpeg open other files, or the network. */
#define CONTAINERS                                                                             \
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,loas,matroska,mov,mp3,mpc," \
    "mpc8,mpeg,mpegts,mxf,ogg,shn,tak,truehd,tta,w64,wav,wv"

/* Returns 0 or an errno. */
static int spawn(wfx_ffmpeg *child, const char *const *words, int input, int output)
{
    posix_spawn_file_actions_t files;
    int error = posix_spawn_file_actions_init(&files);
    if (error)
        return error;
    const int streams[] = {input, output, child->messages};
    for (int i = 0; i < 3 && !error; i++)
        error = posix_spawn_file_actions_adddup2(&files, streams[i], i);
    if (!error)
        error = posix_spawnp(&child->pid, words[0], &files, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

wfx_status wfx_ffmpeg_start(wfx_ffmpeg *child, const wfx_decoder *decoder, const char *program,
                            const char *const *words, int *output, wfx_error *err)
{
    const char *line[MAX_WORDS] = {program,
                                   "-v",
                                   "error",
                                   "-format_whitelist",
                                   CONTAINERS,
                                   "-protocol_whitelist",
                                   "file",
                                   "-i",
                                   "file:/proc/self/fd/0"};
    size_t count = 0;
    while (line[count])
        count++;
    while (*words)
        line[count++] = *words++;

    int ends[2] = {-1, -1};
    child->messages = memfd_create("messages", MFD_CLOEXEC);
    const int error = child->messages < 0 || pipe2(ends, O_CLOEXEC) != 0
                          ? errno
                          : spawn(child, line, decoder->source.fd, ends[1]);
    close(ends[1]);
    *output = ends[0];
    if (!error)
        return WFX_OK;
    close(ends[0]);
    close(child->messages);
    child->pid = 0;
    if (error == ENOENT)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is not a sound file that warpfx reads by itself, and %s is not on the "
                        "PATH; install the package ffmpeg, or convert it to WAV or FLAC",
                        decoder->name, program);
    return wfx_fail(err, WFX_ERR_FILE,
                    "%s: cannot run %s to read it: %s; convert it to WAV or FLAC", decoder->name,
                    program, strerror(error));
}

bool wfx_ffmpeg_finish(wfx_ffmpeg *child, wfx_error *complaint)
{
    /* The status stays 0 if the program that uses the library reaps children by itself. */
    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    char text[256] = "";
    (void)!pread(child->messages, text, sizeof text - 1, 0);
    close(child->messages);
    child->pid = 0;

    /* Without its "[decoder @ address] " or "file: ". */
    text[strcspn(text, "\n")] = '\0';
    const char *after = strstr(text, text[0] == '[' ? "] " : "0: ");
    wfx_error_set(complaint, "%s", after ? strchr(after, ' ') + 1 : text);
    return status == 0;
}

void wfx_ffmpeg_stop(wfx_ffmpeg *child)
{
    if (!child->pid)
        return;
    kill(child->pid, SIGKILL);
    wfx_ffmpeg_finish(child, &(wfx_error){0});
}
