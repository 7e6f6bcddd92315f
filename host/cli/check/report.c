#include "host/cli/check/report.h"

#include "host/cli/check/linearity.h"
#include "host/cli/check/measure.h"
#include "host/cli/check/probe.h"
#include "host/cli/json.h"
#include "host/cli/output.h"
#include "host/cli/phrases.h"
#include "host/cli/print.h"
#include "host/graph/entry.h"
#include "host/report/document.h"

/* Less than this over full scale is rounding. */
static const double rounding_db = 0.005;

static json_t *describe_cure(double over_db)
{
    return over_db > rounding_db ? json_string(cli_gain_words(over_db).text) : json_null();
}

/* The figures of the whole chain are those of its loudest outputs. */
static json_t *describe_headroom(json_t *outputs, json_t *quiet_only)
{
    size_t peak = 0, worst = 0;
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *own = json_array_get(outputs, i);
        if (cli_get_number(own, "peak_db") >
            cli_get_number(json_array_get(outputs, peak), "peak_db"))
            peak = i;
        if (cli_get_number(own, "worst_case_db") >
            cli_get_number(json_array_get(outputs, worst), "worst_case_db"))
            worst = i;
    }
    const double peak_db = cli_get_number(json_array_get(outputs, peak), "peak_db");
    const double worst_db = cli_get_number(json_array_get(outputs, worst), "worst_case_db");
    return json_pack("{sf sf si so sf si so sO sO}",                                      //
                     "peak_db", peak_db,                                                  //
                     "peak_hz", cli_get_number(json_array_get(outputs, peak), "peak_hz"), //
                     "peak_output", (int)peak + 1,                                        //
                     "peak_cure", describe_cure(peak_db),                                 //
                     "worst_case_db", worst_db,                                           //
                     "worst_case_output", (int)worst + 1,                                 //
                     "worst_case_cure", describe_cure(worst_db),                          //
                     "quiet_only", quiet_only, "outputs", outputs);
}

/* The chain as it was typed. */
static json_t *describe_chain(const cli_line *line)
{
    json_t *words = json_array();
    if (cli_given(line, OPTION_PRESET))
        json_array_append_new(words, cli_json_text(cli_text(line, OPTION_PRESET)));
    for (size_t i = 0; i < line->operand_count; i++)
        json_array_append_new(words, cli_json_text(line->operands[i]));
    const wfx_value *sets = &line->values[OPTION_SET];
    for (size_t i = 0; i < sets->count; i++) {
        json_array_append_new(words, json_string("--set"));
        json_array_append_new(words, cli_json_text(sets->texts[i]));
    }
    return words;
}

static wfx_status write_page(const cli_line *line, const wfx_plan *plan,
                             const wfx_chain_response *response, json_t *quiet_only,
                             json_t **headroom, wfx_error *err)
{
    json_t *plots, *outputs, *findings = NULL;
    wfx_status status = wfx_response_analyse(response, &plots, &outputs, err);
    if (status == WFX_OK) {
        *headroom = describe_headroom(outputs, quiet_only);
        findings =
            json_pack("{so si si sI sO}", "chain", describe_chain(line), //
                      "rate", (int)response->rate_hz,                    //
                      "inputs", (int)response->inputs,                   //
                      "latency_frames", (json_int_t)plan->latency_frames, "headroom", *headroom);
        status = wfx_document_save(cli_text(line, OPTION_REPORT), WFX_PAGE_RESPONSE, findings,
                                   plots, err);
    }
    json_decref(findings);
    json_decref(outputs);
    json_decref(plots);
    return status;
}

wfx_status cli_check_report(const cli_line *line, cli_processor_request request,
                            const wfx_plan *plan, json_t **headroom, wfx_error *err)
{
    *headroom = NULL;
    json_t *quiet_only = json_array();
    wfx_processor *processor = NULL;
    wfx_chain_response response = {0};
    /* The effects' messages were already printed when the chain was planned. */
    request.listener = NULL;
    request.only_plans = false;
    request.callback_frames = 0;

    wfx_status status = cli_report_check(line, 0, err);
    if (status == WFX_OK)
        status = cli_output_check(line, cli_text(line, OPTION_REPORT), request.spec, err);
    if (status == WFX_OK)
        status = cli_check_linearity(line, plan, request.input.rate_hz, quiet_only, err);
    if (status == WFX_OK)
        status = cli_processor_create(line, &request, &processor, err);
    if (status == WFX_OK)
        status = cli_measure_response(processor, request.input,
                                      json_array_size(quiet_only) ? CLI_QUIET_LEVEL : 0.25f,
                                      &response, err);
    wfx_processor_destroy(processor);
    if (status == WFX_OK)
        status = write_page(line, plan, &response, quiet_only, headroom, err);
    for (size_t i = 0; i < json_array_size(quiet_only) && status == WFX_OK; i++)
        wfx_tell(
            cli_listener(line), WFX_NOTE,
            "%s: is linear only for quiet sound, so the report shows its response to quiet sound",
            json_string_value(json_array_get(quiet_only, i)));
    cli_response_release(&response);
    json_decref(quiet_only);
    return status;
}

static wfx_phrase cure_phrase(const char *cure)
{
    return cure ? cli_say("; '%s' makes room", cure) : (wfx_phrase){0};
}

void cli_print_headroom(const json_t *headroom)
{
    cli_print_line("peak      %+.2f dB at %.0f Hz on output %d%s",
                   cli_get_number(headroom, "peak_db"), cli_get_number(headroom, "peak_hz"),
                   (int)cli_get_integer(headroom, "peak_output"),
                   cure_phrase(cli_get_string(headroom, "peak_cure")).text);
    cli_print_line("worst     %+.2f dB for any sound, on output %d%s",
                   cli_get_number(headroom, "worst_case_db"),
                   (int)cli_get_integer(headroom, "worst_case_output"),
                   cure_phrase(cli_get_string(headroom, "worst_case_cure")).text);
}
