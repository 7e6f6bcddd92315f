/* The control page's requests, one to a line. Each gets a reply, a refusal changes no value, and
 * the chain can always be described. */
#include <stdlib.h>
#include <string.h>

#include "host/page/json.h"
#include "host/page/page.h"
#include "host/page/requests.h"
#include "host/page/status.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/live.h"

static void fill_library(void)
{
    static const char preset[] = "version: 1\nchain:\n  - {effect: gain, level: -3dB}\n",
                      eq[] = "Preamp: -3 dB\n";
    fuzz_enter_empty_folder();
    fuzz_write("soft.yaml", preset, strlen(preset));
    fuzz_write("eq.txt", eq, strlen(eq));
    test_write_ir("ir.wav", (double[]){1, 0.5}, 1, 2);
}

static void require_sendable(const json_t *message)
{
    char *text = json_dumps(message, JSON_COMPACT);
    fuzz_require(text != NULL);
    free(text);
}

/* Returns whether the chain or a value has changed. */
static bool describe(wfx_page *page)
{
    const bool has_changed = wfx_description_update(
        &page->description, wfx_editor_state_of(test_editor).processor, TEST_RATE_HZ);
    json_t *status = wfx_status_describe(page);
    require_sendable(status);
    require_sendable(page->description.chain);
    require_sendable(page->description.values);
    json_decref(status);
    return has_changed;
}

static void answer(wfx_page *page, const char *line)
{
    json_t *request = json_loads(line, 0, NULL);
    json_t *reply = wfx_request_answer(page, 1, request ? request : json_null(), NULL);
    const bool refused = json_is_false(json_object_get(reply, "ok"));
    require_sendable(reply);
    fuzz_require(refused == (json_string_length(json_object_get(reply, "error")) > 0));
    fuzz_require(!describe(page) || !refused);
    json_decref(reply);
    json_decref(request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fill_library();
    test_card *card = fuzz_live_open((const char *[]){NULL});
    const wfx_page_options options = {"0",          (const char *[]){"."},  1,
                                      test_editor,  .spell = wfx_json_text, .inputs = 1,
                                      .outputs = 1, .driver = "simulated",  .budget_seconds = NAN};
    wfx_page *page;
    fuzz_require(wfx_page_open(&options, &page, &(wfx_error){""}) == WFX_OK);
    page->card = (wfx_page_card){.rate_hz = TEST_RATE_HZ, .callback_frames = FUZZ_CALLBACK_FRAMES};
    describe(page);

    char *text = fuzz_text(data, size);
    for (char *rest = text; rest;)
        answer(page, strsep(&rest, "\n"));
    free(text);
    wfx_page_close(page);
    fuzz_live_finish(card);
    return 0;
}
