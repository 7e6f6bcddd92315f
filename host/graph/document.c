#include "host/graph/document.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/limits.h>

#define NO_BREAK_SPACE "\u00A0"

enum {
    /* A mapping and a list per group, with room for the builder to refuse one group too many. */
    MAX_NESTING = 2 * WFX_MAX_GROUP_DEPTH + 8,
    MAX_REFERENCES = 4 * WFX_MAX_EFFECTS,
};

typedef struct source {
    const char *path;
    const unsigned char *bytes;
    size_t size;
} source;

typedef struct event_counts {
    unsigned documents, nesting, references;
} event_counts;

/* free() *buffer, even after a failure. */
static wfx_status read_source(source *file, unsigned char **buffer, wfx_error *err)
{
    file->bytes = *buffer = malloc(WFX_MAX_PRESET_BYTES + 1);
    if (!*buffer)
        return wfx_out_of_memory(err);
    FILE *stream = fopen(file->path, "rb");
    if (stream)
        file->size = fread(*buffer, 1, WFX_MAX_PRESET_BYTES + 1, stream);

    wfx_status status = WFX_OK;
    if (!stream || ferror(stream))
        status = wfx_fail(err, WFX_ERR_FILE, "%s: cannot read the preset: %s; check the path",
                          file->path, strerror(errno));
    else if (file->size > WFX_MAX_PRESET_BYTES)
        status = wfx_fail(err, WFX_ERR_CONTENT,
                          "%s: too large for a preset, which is YAML text of at most %d MiB",
                          file->path, WFX_MAX_PRESET_BYTES >> 20);
    if (stream)
        fclose(stream);
    return status;
}

static wfx_status refuse_syntax(const source *file, const yaml_parser_t *parser, wfx_error *err)
{
    if (parser->error == YAML_MEMORY_ERROR)
        return wfx_out_of_memory(err);

    if (parser->error == YAML_READER_ERROR) {
        size_t line = 1;
        for (size_t i = 0; i < parser->problem_offset && i < file->size; i++)
            line += file->bytes[i] == '\n';
        return wfx_fail(err, WFX_ERR_CONTENT, "%s:%zu: %s; save the preset as UTF-8 text",
                        file->path, line, parser->problem);
    }
    /* The usual causes that cannot be seen in an editor are named. */
    const char *advice = "check the indentation, colons and quotes up to here";
    if (memchr(file->bytes, '\t', file->size))
        advice = "indent with spaces, not tabs";
    else if (memmem(file->bytes, file->size, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
        advice = "replace the file's no-break spaces with plain ones";
    else if (memmem(file->bytes, file->size, "```", strlen("```")))
        advice = "remove the ``` lines that were copied with it";
    return wfx_fail(err, WFX_ERR_CONTENT, "%s:%zu: invalid YAML: %s; %s", file->path,
                    parser->problem_mark.line + 1, parser->problem, advice);
}

/* Counts an event, and returns what is wrong with the file so far, or NULL. */
static const char *count_event(event_counts *seen, const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        if (++seen->documents > 1)
            return "a second YAML document starts here; keep one preset in each file";
        break;
    case YAML_SCALAR_EVENT:
        if (memchr(event->data.scalar.value, 0, event->data.scalar.length))
            return "a value holds a NUL character; remove it";
        seen->references += event->data.scalar.anchor != NULL;
        break;
    case YAML_SEQUENCE_START_EVENT:
        seen->nesting++;
        seen->references += event->data.sequence_start.anchor != NULL;
        break;
    case YAML_MAPPING_START_EVENT:
        seen->nesting++;
        seen->references += event->data.mapping_start.anchor != NULL;
        break;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        seen->nesting--;
        break;
    case YAML_ALIAS_EVENT:
        seen->references++;
        break;
    default:
        break;
    }
    _Static_assert(WFX_MAX_GROUP_DEPTH == 8, "the message names the limit");
    if (seen->nesting > MAX_NESTING)
        return "nested too deeply; groups nest at most 8 deep";
    return seen->references > MAX_REFERENCES ? "too many anchors and aliases; write the values out"
                                             : NULL;
}

/* libyaml's loader takes time quadratic in nesting and in anchors, so those are counted first. */
static wfx_status count_events(const source *file, yaml_parser_t *parser, wfx_error *err)
{
    event_counts seen = {0};
    for (bool ended = false; !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return refuse_syntax(file, parser, err);
        const char *fault = count_event(&seen, &event);
        size_t line = event.start_mark.line + 1;
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
        if (fault)
            return wfx_fail(err, WFX_ERR_CONTENT, "%s:%zu: %s", file->path, line, fault);
    }
    if (seen.documents == 0)
        return wfx_fail(err, WFX_ERR_CONTENT, "%s:1: the preset is empty; it needs a 'chain:'",
                        file->path);
    return WFX_OK;
}

/* One pass over the file. It only counts events if `out` is NULL, and otherwise loads the
 * document. */
static wfx_status parse(const source *file, yaml_document_t *out, wfx_error *err)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return wfx_out_of_memory(err);
    yaml_parser_set_input_string(&parser, file->bytes, file->size);

    wfx_status status = WFX_OK;
    if (!out)
        status = count_events(file, &parser, err);
    else if (!yaml_parser_load(&parser, out))
        status = refuse_syntax(file, &parser, err);
    yaml_parser_delete(&parser);
    return status;
}

wfx_status wfx_document_load(const char *path, const char *text, yaml_document_t *out,
                             wfx_error *err)
{
    source file = {path, (const unsigned char *)text, text ? strlen(text) : 0};
    unsigned char *buffer = NULL;
    wfx_status status = text ? WFX_OK : read_source(&file, &buffer, err);
    if (status == WFX_OK)
        status = parse(&file, NULL, err);
    if (status == WFX_OK)
        status = parse(&file, out, err);
    free(buffer);
    return status;
}
