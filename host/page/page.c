#include "host/page/page.h"

#include <errno.h>

#include "host/base/clock.h"
#include "host/page/catalog.h"
#include "host/page/json.h"
#include "host/page/requests.h"
#include "host/page/status.h"

/* A turn begins no further request after this long, so that MIDI and OSC are not kept waiting. */
#define TURN_SECONDS 0.005

/* A little less than the main thread's tick, so that no tick is skipped. */
#define METER_SECONDS 0.045

/* A page that opens has the folders read again, though not more often than this. */
#define LISTING_SECONDS 1.0

static wfx_status fill(wfx_page *self, wfx_error *err)
{
    const wfx_page_options *options = &self->options;
    self->editing.editor = options->editor;
    self->editing.policy = wfx_access_for(&self->library);
    self->editing.inputs = options->inputs;
    self->take.listener = options->listener;
    self->take.monitor = self->readings.monitor = &self->monitor;
    self->description = (wfx_description){&self->library, .inputs = json_pack("[s]", "in")};
    for (size_t i = 0; i < options->bus_input_count; i++)
        json_array_append_new(self->description.inputs, wfx_json_text(options->bus_inputs[i]));

    if (!wfx_mailboxes_init(&self->boxes))
        return wfx_fail(err, WFX_ERR_FILE, "cannot serve the page: %s; raise 'ulimit -n'",
                        strerror(errno));
    wfx_status status =
        wfx_library_open(options->folders, options->folder_count, &self->library, err);
    if (status == WFX_OK)
        status = wfx_monitor_init(&self->monitor, options->inputs, options->outputs, err);
    if (status == WFX_OK && !(self->responses = wfx_responses_create()))
        status = wfx_out_of_memory(err);
    return status == WFX_OK ? wfx_server_open(options->address, &self->boxes, &self->server, err)
                            : status;
}

wfx_status wfx_page_open(const wfx_page_options *options, wfx_page **out, wfx_error *err)
{
    wfx_page *self = *out = calloc(1, sizeof *self);
    if (!self)
        return wfx_out_of_memory(err);
    self->options = *options;
    const wfx_status status = fill(self, err);
    if (status != WFX_OK) {
        wfx_page_close(self);
        *out = NULL;
    }
    return status;
}

const char *wfx_page_url(const wfx_page *page)
{
    return wfx_server_url(page->server);
}

wfx_monitor *wfx_page_monitor(wfx_page *page)
{
    return &page->monitor;
}

int wfx_page_fd(const wfx_page *page)
{
    return page->boxes.timer;
}

bool wfx_page_is_watched(const wfx_page *page)
{
    for (size_t i = 0; i < WFX_MAX_PAGES; i++)
        if (page->subscribed[i])
            return true;
    return false;
}

const char *wfx_page_recording(const wfx_page *page)
{
    return wfx_take_path(&page->take);
}

wfx_status wfx_page_stop_recording(wfx_page *page, wfx_error *err)
{
    return wfx_take_stop(&page->take, err);
}

/* A player ends when the card changes its rate, which a file cannot follow. */
static void check_recording(wfx_page *self)
{
    const wfx_recording *recording = self->take.recording;
    const bool keeps_rate = !self->card.player.ended && self->card.rate_hz == self->take.rate_hz;
    wfx_error err;
    if (!recording || (keeps_rate && wfx_recording_check(recording, &err) == WFX_OK))
        return;
    self->has_new_files = true;
    wfx_tell(self->options.listener, WFX_WARNING, "the recording has stopped: %s",
             wfx_take_stop(&self->take, &err) != WFX_OK
                 ? err.message
                 : "the card has changed its rate; start a new recording");
}

static void note_who_is_open(wfx_page *self, const wfx_turn *turn)
{
    const bool was_watched = wfx_page_is_watched(self);
    for (size_t i = 0; i < WFX_MAX_PAGES; i++) {
        if (turn->pages[i] == self->subscribed[i])
            continue;
        wfx_subscriber_release(&self->subscribers[i]);
        self->subscribed[i] = turn->pages[i];
        self->has_new_files |=
            turn->pages[i] &&
            (!self->catalog || turn->started_seconds > self->listed_seconds + LISTING_SECONDS);
    }
    if (was_watched && !wfx_page_is_watched(self))
        wfx_readings_stop(&self->readings, wfx_editor_sides(self->options.editor));
}

/* Takes one request from each page in turn, so that one busy page cannot delay the others. */
static void answer_requests(wfx_page *self, const wfx_turn *turn, json_t *replies[WFX_MAX_PAGES])
{
    for (size_t idle = 0; idle < WFX_MAX_PAGES;) {
        const size_t index = self->next_served++ % WFX_MAX_PAGES;
        json_t *next, *request = wfx_mailbox_take_request(&self->boxes, turn, index, &next);
        idle = request ? 0 : idle + 1;
        if (!request)
            continue;
        replies[index] = replies[index] ? replies[index] : json_array();
        json_array_append_new(replies[index],
                              wfx_request_answer(self, turn->pages[index], request, next));
        json_decref(request);
        json_decref(next);
        if (wfx_seconds() > turn->started_seconds + TURN_SECONDS)
            return;
    }
}

static json_t *describe_meters(wfx_page *self, wfx_processor *processor)
{
    const wfx_page_card *card = &self->card;
    const wfx_recording *recording = self->take.recording;
    const double seconds =
        recording ? (double)wfx_recording_frames(recording) / self->take.rate_hz : NAN;
    json_t *meters = wfx_readings_take(&self->readings, processor, card->rate_hz);
    json_object_update_new(meters, json_pack("{sI sI sI so}",                             //
                                             "dropouts", (json_int_t)card->player.xruns,  //
                                             "late", (json_int_t)card->late_blocks,       //
                                             "clipped", (json_int_t)card->player.clipped, //
                                             "recorded_seconds", wfx_json_rounded(seconds, 2)));
    return meters;
}

static void update_topics(wfx_page *self)
{
    wfx_processor *processor = wfx_editor_state_of(self->options.editor).processor;
    if (self->has_new_files) {
        wfx_json_renew(&self->catalog,
                       wfx_catalog_describe(&self->library, self->options.listener));
        self->listed_seconds = wfx_seconds();
        self->has_new_files = false;
    }
    if (wfx_description_update(&self->description, processor, self->card.rate_hz))
        wfx_responses_follow(self->responses, wfx_processor_spec(processor),
                             wfx_processor_plan(processor), self->card.rate_hz);
    wfx_json_renew(&self->status, wfx_status_describe(self));
    if (wfx_seconds() > self->metered_seconds + METER_SECONDS) {
        self->metered_seconds = wfx_seconds();
        json_decref(self->meters);
        self->meters = describe_meters(self, processor);
    }
}

/* Replies are sent after the state that their requests produced. */
static void serve_pages(wfx_page *self, const wfx_turn *turn)
{
    json_t *replies[WFX_MAX_PAGES] = {0};
    answer_requests(self, turn, replies);
    update_topics(self);
    json_t *const topics[WFX_TOPIC_COUNT] = {[WFX_TOPIC_CATALOG] = self->catalog,
                                             [WFX_TOPIC_PLUGINS] = self->plugins.message,
                                             [WFX_TOPIC_CHAIN] = self->description.chain,
                                             [WFX_TOPIC_VALUES] = self->description.values,
                                             [WFX_TOPIC_STATUS] = self->status,
                                             [WFX_TOPIC_CURVES] =
                                                 wfx_responses_latest(self->responses),
                                             [WFX_TOPIC_METERS] = self->meters};
    for (size_t i = 0; i < WFX_MAX_PAGES; i++) {
        if (!turn->ready[i])
            continue;
        json_t *messages = wfx_subscriber_update(&self->subscribers[i], topics);
        json_array_extend(messages, replies[i]);
        json_decref(replies[i]);
        wfx_mailbox_post(&self->boxes, turn, i, messages);
    }
    json_decref(topics[WFX_TOPIC_CURVES]);
    wfx_server_wake(self->server);
}

void wfx_page_serve(wfx_page *page, const wfx_page_card *card)
{
    page->card = *card;
    check_recording(page);
    wfx_plugin_list_poll(&page->plugins);
    wfx_turn turn;
    if (!wfx_mailboxes_begin_turn(&page->boxes, &turn))
        return;
    note_who_is_open(page, &turn);
    if (wfx_page_is_watched(page))
        serve_pages(page, &turn);
    wfx_mailboxes_end_turn(&page->boxes, &turn);
}

void wfx_page_warn(wfx_page *page, const char *line)
{
    wfx_mailboxes_broadcast(&page->boxes, json_pack("{ss ss so}", "type", "notice", "severity",
                                                    "warning", "text", page->options.spell(line)));
    wfx_server_wake(page->server);
}

void wfx_page_close(wfx_page *page)
{
    if (!page)
        return;
    wfx_server_close(page->server);
    wfx_recording_close(page->take.recording);
    wfx_responses_destroy(page->responses);
    wfx_plugin_list_release(&page->plugins);
    for (size_t i = 0; i < WFX_MAX_PAGES; i++)
        wfx_subscriber_release(&page->subscribers[i]);
    json_decref(page->catalog);
    json_decref(page->status);
    json_decref(page->meters);
    wfx_description_release(&page->description);
    wfx_readings_release(&page->readings);
    wfx_monitor_release(&page->monitor);
    wfx_editing_release(&page->editing);
    wfx_mailboxes_release(&page->boxes);
    wfx_library_release(&page->library);
    free(page);
}
