/* A page, with the data that its script draws and plays. */
#ifndef WFX_REPORT_DOCUMENT_H
#define WFX_REPORT_DOCUMENT_H

#include <jansson.h>

#include "host/io/sink.h"

typedef enum wfx_page { WFX_PAGE_COMPARISON, WFX_PAGE_RESPONSE, WFX_PAGE_SOUND } wfx_page;

/* An array as the page reads one: a string of base64. NULL if there is no memory. */
json_t *wfx_document_floats(const float *values, size_t count);

/* Writes the page and commits the sink. Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. */
wfx_status wfx_document_write(wfx_sink *sink, wfx_page page, const json_t *data, wfx_error *err);

/* The same for {"findings", "plots"}, in a file that appears whole or not at all. */
wfx_status wfx_document_save(const char *path, wfx_page page, json_t *findings, json_t *plots,
                             wfx_error *err);

#endif
