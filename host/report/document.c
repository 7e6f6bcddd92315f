#include "host/report/document.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

static const char *const before_data[] = {[WFX_PAGE_COMPARISON] =
#include "comparison_before_data.inc"
                                              ,
                                          [WFX_PAGE_RESPONSE] =
#include "response_before_data.inc"
                                              , [WFX_PAGE_SOUND] =
#include "sound_before_data.inc"
};
static const char *const after_data[] = {[WFX_PAGE_COMPARISON] =
#include "comparison_after_data.inc"
                                             ,
                                         [WFX_PAGE_RESPONSE] =
#include "response_after_data.inc"
                                             , [WFX_PAGE_SOUND] =
#include "sound_after_data.inc"
};

json_t *wfx_document_floats(const float *values, size_t count)
{
    const size_t bytes = count * sizeof *values, length = BASE64_ENCODE_RAW_LENGTH(bytes);
    char *text = malloc(length + 1);
    if (!text)
        return NULL;
    base64_encode_raw(text, bytes, (const uint8_t *)values);
    json_t *string = json_stringn_nocheck(text, length);
    free(text);
    return string;
}

static void put(wfx_sink *sink, const char *text, size_t length)
{
    wfx_sink_io.write(text, (sf_count_t)length, sink);
}

/* With no "<" in it, a file's name cannot end the element that holds the data. */
static int put_json(const char *text, size_t length, void *sink)
{
    static const char escape[] = "\\u003c";
    const char *end = text + length;
    for (const char *sign; (sign = memchr(text, '<', (size_t)(end - text))); text = sign + 1) {
        put(sink, text, (size_t)(sign - text));
        put(sink, escape, strlen(escape));
    }
    put(sink, text, (size_t)(end - text));
    return 0;
}

wfx_status wfx_document_write(wfx_sink *sink, wfx_page page, const json_t *data, wfx_error *err)
{
    put(sink, before_data[page], strlen(before_data[page]));
    if (json_dump_callback(data, put_json, sink, JSON_COMPACT) != 0)
        return wfx_out_of_memory(err);
    put(sink, after_data[page], strlen(after_data[page]));
    return wfx_sink_commit(sink, err);
}

wfx_status wfx_document_save(const char *path, wfx_page page, json_t *findings, json_t *plots,
                             wfx_error *err)
{
    json_t *data = json_pack("{sO sO}", "findings", findings, "plots", plots);
    wfx_sink *sink = NULL;
    wfx_status status = data ? wfx_sink_open(path, path, &sink, err) : wfx_out_of_memory(err);
    if (status == WFX_OK)
        status = wfx_document_write(sink, page, data, err);
    wfx_sink_close(sink);
    json_decref(data);
    return status;
}
