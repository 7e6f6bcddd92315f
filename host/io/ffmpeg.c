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
static const char containers[] =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,loas,matroska,mov,mp3,mpc,"
    "mpc8,mpeg,mpegts,mxf,ogg,shn,tak,truehd,tta,w64,wav,wv";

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
    const char *line[MAX_WORDS] = {
        program, "-v", "repeat+error", "-format_whitelist", containers, "-protocol_whitelist",
        "file"};
    size_t count = 1;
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

/* A line starts with "[decoder @ address]", or with NULL for a parser. A broadcast that was joined
 * between two key frames brings many. */
static bool is_about_video(const char *line, const json_t *facts)
{
    const json_t *streams = json_object_get(facts, "streams");
    char speaker[32] = "";
    sscanf(line, "[%31s", speaker);
    for (size_t i = 0; i < json_array_size(streams); i++) {
        const json_t *stream = json_array_get(streams, i);
        if (json_object_get(stream, "width") &&
            (!strcmp(speaker, wfx_ffmpeg_text(stream, "codec_name")) || !strcmp(speaker, "NULL")))
            return true;
    }
    return false;
}

bool wfx_ffmpeg_finish(wfx_ffmpeg *child, const json_t *facts, wfx_error *child_error)
{
    /* The status stays 0 if the program that uses the library reaps children by itself. */
    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child->pid = 0;
    child_error->message[0] = '\0';
    FILE *messages = fdopen(child->messages, "r");
    if (!messages) {
        close(child->messages);
        return false;
    }
    rewind(messages);
    for (char line[512]; !*child_error->message && fgets(line, sizeof line, messages);) {
        line[strcspn(line, "\n")] = '\0';
        const char *after = strstr(line, line[0] == '[' ? "] " : "fd/0: ");
        if (!is_about_video(line, facts))
            wfx_error_set(child_error, "%s", after ? strchr(after, ' ') + 1 : line);
    }
    fclose(messages);
    return status == 0;
}

void wfx_ffmpeg_stop(wfx_ffmpeg *child)
{
    if (!child->pid)
        return;
    kill(child->pid, SIGKILL);
    wfx_ffmpeg_finish(child, NULL, &(wfx_error){0});
}
