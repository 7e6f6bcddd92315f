/* A digest of all that decides a chain's sound. */
#ifndef WFX_BATCH_FINGERPRINT_H
#define WFX_BATCH_FINGERPRINT_H

#include <pthread.h>

#include "host/batch/digest.h"
#include "host/graph/spec.h"
#include "host/io/inputs.h"

typedef struct wfx_fingerprint {
    wfx_digest whole; /* of every value, every plugin, and the files */
    wfx_digest files; /* of their names and contents alone, whatever their folders */
} wfx_fingerprint;

/* The files that have been hashed, so that each is read once however many chains name it.
 * Initialize only its lock. */
typedef struct wfx_hashed_files {
    pthread_mutex_t lock;
    void *tree;
} wfx_hashed_files;

/* `salt` is hashed into `whole`. A missing file is no error here: its effect reports it.
 * Errors: WFX_ERR_FILE, WFX_ERR_MEMORY. [any thread] */
wfx_status wfx_fingerprint_spec(const wfx_graph_spec *spec, const char *salt,
                                wfx_hashed_files *hashed, wfx_fingerprint *out, wfx_error *err);

/* Adds the name and the file of each further input. Errors and threads are as above. */
wfx_status wfx_fingerprint_add_buses(const wfx_bus_files *buses, wfx_hashed_files *hashed,
                                     wfx_fingerprint *print, wfx_error *err);

void wfx_hashed_files_release(wfx_hashed_files *hashed);

#endif
