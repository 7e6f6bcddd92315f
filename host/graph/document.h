/* A preset file as a YAML tree, loaded within limits that keep any file quick to refuse. */
#ifndef WFX_GRAPH_DOCUMENT_H
#define WFX_GRAPH_DOCUMENT_H

#include <yaml.h>

#include <warpfx/status.h>

/* Given `text`, it reads no file, and `path` is only a name for messages. Release the document with
 * yaml_document_delete(), unless this fails. No scalar in it holds a NUL byte.
 * Errors: WFX_ERR_FILE, WFX_ERR_CONTENT, WFX_ERR_MEMORY. */
wfx_status wfx_document_load(const char *path, const char *text, yaml_document_t *out,
                             wfx_error *err);

#endif
