#include "host/plugins/lv2/worker.h"

#include <string.h>

#include <warpfx/counts.h>

#include "host/base/thread.h"

static void copy_in(wfx_lv2_queue *queue, size_t position, const void *data, size_t bytes)
{
    const size_t start = position % WFX_LV2_QUEUE_BYTES;
    const size_t first = wfx_min(bytes, WFX_LV2_QUEUE_BYTES - start);
    memcpy(queue->ring + start, data, first);
    memcpy(queue->ring, (const unsigned char *)data + first, bytes - first);
}

static void copy_out(const wfx_lv2_queue *queue, size_t position, void *data, size_t bytes)
{
    const size_t start = position % WFX_LV2_QUEUE_BYTES;
    const size_t first = wfx_min(bytes, WFX_LV2_QUEUE_BYTES - start);
    memcpy(data, queue->ring + start, first);
    memcpy((unsigned char *)data + first, queue->ring, bytes - first);
}

static LV2_Worker_Status put(void *handle, uint32_t bytes, const void *data)
{
    wfx_lv2_queue *queue = handle;
    const size_t at = queue->put_bytes;
    if (at - queue->taken_bytes + sizeof bytes + bytes > WFX_LV2_QUEUE_BYTES)
        return LV2_WORKER_ERR_NO_SPACE;
    copy_in(queue, at, &bytes, sizeof bytes);
    if (bytes > 0)
        copy_in(queue, at + sizeof bytes, data, bytes);
    queue->put_bytes = at + sizeof bytes + bytes;
    return LV2_WORKER_SUCCESS;
}

/* Moves the oldest message to `taken`, and returns its size. There must be one. */
static uint32_t take(wfx_lv2_queue *queue)
{
    const size_t at = queue->taken_bytes;
    uint32_t bytes;
    copy_out(queue, at, &bytes, sizeof bytes);
    copy_out(queue, at + sizeof bytes, queue->taken, bytes);
    queue->taken_bytes = at + sizeof bytes + bytes;
    return bytes;
}

static LV2_Worker_Status schedule(LV2_Worker_Schedule_Handle handle, uint32_t bytes,
                                  const void *data)
{
    wfx_lv2_worker *worker = handle;
    const LV2_Worker_Status status = put(&worker->requests, bytes, data);
    if (worker->threaded)
        sem_post(&worker->wake);
    return status;
}

static void do_jobs(wfx_lv2_worker *worker)
{
    wfx_lv2_queue *requests = &worker->requests;
    for (const size_t end = requests->put_bytes; requests->taken_bytes != end;) {
        const uint32_t bytes = take(requests);
        if (worker->interface->work(worker->plugin, put, &worker->responses, bytes,
                                    bytes ? requests->taken : NULL) != LV2_WORKER_SUCCESS)
            worker->job_failed = true;
    }
}

static void *serve(void *context)
{
    wfx_lv2_worker *worker = context;
    while (!worker->stopping) {
        do_jobs(worker);
        sem_wait(&worker->wake);
    }
    return NULL;
}

void wfx_lv2_worker_init(wfx_lv2_worker *worker)
{
    /* Also touches the queues, so that the audio thread takes no page fault. */
    memset(worker, 0, sizeof *worker);
    worker->schedule = (LV2_Worker_Schedule){worker, schedule};
}

void wfx_lv2_worker_attach(wfx_lv2_worker *worker, const LilvInstance *instance)
{
    worker->interface = lilv_instance_get_extension_data(instance, LV2_WORKER__interface);
    worker->plugin = lilv_instance_get_handle(instance);
}

wfx_status wfx_lv2_worker_start_thread(wfx_lv2_worker *worker, wfx_error *err)
{
    if (!worker->interface)
        return WFX_OK;
    sem_init(&worker->wake, 0, 0);
    worker->threaded = wfx_thread_start(&worker->thread, serve, worker);
    return worker->threaded ? WFX_OK : wfx_out_of_memory(err);
}

void wfx_lv2_worker_end_run(wfx_lv2_worker *worker)
{
    const LV2_Worker_Interface *interface = worker->interface;
    if (!interface)
        return;
    if (!worker->threaded)
        do_jobs(worker);
    wfx_lv2_queue *responses = &worker->responses;
    for (const size_t end = responses->put_bytes; responses->taken_bytes != end;) {
        const uint32_t bytes = take(responses);
        if (interface->work_response)
            interface->work_response(worker->plugin, bytes, bytes ? responses->taken : NULL);
    }
    if (interface->end_run)
        interface->end_run(worker->plugin);
}

bool wfx_lv2_worker_was_asked(wfx_lv2_worker *worker)
{
    const size_t earlier = worker->noted_bytes;
    worker->noted_bytes = worker->requests.put_bytes;
    return worker->noted_bytes != earlier;
}

void wfx_lv2_worker_stop(wfx_lv2_worker *worker)
{
    if (worker->threaded) {
        worker->stopping = true;
        sem_post(&worker->wake);
        pthread_join(worker->thread, NULL);
        sem_destroy(&worker->wake);
        worker->threaded = false;
    }
    if (worker->interface)
        do_jobs(worker);
}
