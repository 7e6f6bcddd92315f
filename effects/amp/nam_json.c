#include "effects/amp/nam_json.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <warpfx/counts.h>

/* jansson takes about 50 bytes for a number, and 250 for an object. */
enum { MAX_MIB = 64, MAX_VALUES = 1 << 21, MAX_STRUCTURES = 1 << 17, MAX_DEPTH = 32 };

static wfx_status read_bytes(const char *path, char **text, size_t *bytes, wfx_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return wfx_fail(err, WFX_ERR_FILE, "%s: %s", path, strerror(errno));
    /* A pipe has no size to ask for. One byte more shows that there is too much. */
    const size_t max_bytes = (size_t)MAX_MIB << 20;
    struct stat about;
    const bool has_size = fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode);
    const size_t room = 1 + (has_size ? wfx_min((uint64_t)about.st_size, max_bytes) : max_bytes);
    *text = malloc(room + 1);
    *bytes = *text ? fread(*text, 1, room, file) : 0;
    const int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (!*text)
        return wfx_out_of_memory(err);
    if (failure)
        return wfx_fail(err, WFX_ERR_FILE, "%s: %s", path, strerror(failure));
    if (*bytes > max_bytes)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is larger than %d MiB, the limit for a model; use a smaller one", path,
                        MAX_MIB);
    (*text)[*bytes] = 0;
    return WFX_OK;
}

/* Python writes these words, which are not JSON, such as for the error of an unchecked model. */
static void blank_non_finite(char *at)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        const size_t length = strlen(words[i]);
        if (*at == words[i][0] && strncmp(at, words[i], length) == 0) {
            memset(at, ' ', length);
            at[0] = at[1] = '"';
        }
    }
}

/* Makes the text fit for jansson, and tells whether its tree would be within the limits. */
static bool scan(char *text)
{
    size_t values = 0, structures = 0;
    long depth = 0;
    bool in_string = false;
    for (char *at = text; *at && depth <= MAX_DEPTH; at++) {
        if (!in_string)
            blank_non_finite(at);
        if (*at == '"') {
            in_string = !in_string;
        } else if (in_string) {
            at += *at == '\\' && at[1];
        } else {
            const bool opens = *at == '[' || *at == '{';
            depth += opens - (*at == ']' || *at == '}');
            structures += opens || *at == ':';
            values += *at == ',';
        }
    }
    return depth <= MAX_DEPTH && values <= MAX_VALUES && structures <= MAX_STRUCTURES;
}

static const char *way_out(const char *text)
{
    if (strncmp(text, "PK\3\4", 4) == 0)
        return "unpack this zip archive, and give a .nam file from it";
    if (strncmp(text, "RIFF", 4) == 0)
        return "an impulse response such as this WAV file is for convolve";
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        return "save it as UTF-8, not UTF-16";
    return "give a .nam file";
}

static wfx_status parse(const char *path, char *text, size_t bytes, json_t **out, wfx_error *err)
{
    const size_t mark_bytes = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    text += mark_bytes;
    if (text[strspn(text, " \t\r\n")] != '{')
        return wfx_fail(err, WFX_ERR_CONTENT, "%s: is %s; %s", path,
                        bytes ? "not a Neural Amp Modeler capture" : "empty", way_out(text));
    if (!scan(text))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: is past the limits of a model's JSON, which are %d values, %d keys "
                        "and lists, and %d levels of nesting; use a smaller model",
                        path, MAX_VALUES, MAX_STRUCTURES, MAX_DEPTH);
    json_error_t error;
    *out = json_loadb(text, bytes - mark_bytes, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (*out)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_CONTENT,
                    "%s:%d:%d: is damaged: %s; download or export the model again", path,
                    error.line, error.column, error.text);
}

wfx_status wfx_nam_json_read(const char *path, json_t **out, wfx_error *err)
{
    char *text = NULL;
    size_t bytes = 0;
    *out = NULL;
    wfx_status status = read_bytes(path, &text, &bytes, err);
    if (status == WFX_OK)
        status = parse(path, text, bytes, out, err);
    free(text);
    return status;
}
