/* A plugin's declarations and answers are checked, in words for its author, so that the rest of the
 * host can trust them as it does a built-in effect's. */
#include "host/plugins/native/internal.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include <warpfx/limits.h>

#include "host/graph/controls.h"
#include "host/graph/effects.h"
#include "host/graph/value.h"

#define NAME_RULE "a letter followed by up to 47 letters, digits, _ and -"
#define refuse(err, ...) wfx_fail(err, WFX_ERR_CONTENT, __VA_ARGS__)

/* Leaves room for the number that tells two of one effect apart. */
enum { LONGEST_NAME = 48 };

/* Far beyond any real tail, and far short of overflowing a count of frames. */
enum { LONGEST_TAIL_SECONDS = 24 * 60 * 60 };

static wfx_status check_text(const wfx_param *param, const char *text, wfx_error *err)
{
    wfx_value value = {0};
    const wfx_status status = wfx_value_parse(param, text, &value, err);
    wfx_value_clear(&value);
    return status;
}

static bool is_name(const char *text)
{
    wfx_error unused;
    return text && isalpha((unsigned char)*text) && strlen(text) <= LONGEST_NAME &&
           check_text(&wfx_host_params[WFX_KEY_ID], text, &unused) == WFX_OK;
}

static wfx_status check_default(const wfx_param *param, const char *text, wfx_error *err)
{
    const wfx_status status = text ? check_text(param, text, err) : WFX_OK;
    if (status != WFX_ERR_ARGUMENT)
        return status;
    return refuse(err, "the default of %s is wrong: %s", param->name, err->message);
}

static wfx_status check_key(const wfx_descriptor *plugin, size_t index, wfx_error *err)
{
    const char *name = plugin->params[index].name;
    if (!is_name(name))
        return refuse(err, "params[%zu] has no valid name; give it " NAME_RULE, index);
    if (wfx_key_is_reserved(name) || !strcasecmp(name, "file"))
        return refuse(err, "its parameter %s is one of the host's own keys; rename it", name);
    for (size_t i = 0; i < index; i++)
        if (!strcasecmp(name, plugin->params[i].name))
            return refuse(err, "it declares the parameter %s twice; rename one", name);
    return WFX_OK;
}

static wfx_status check_param(const wfx_param *param, const wfx_path *cpu, wfx_error *err)
{
    const bool numeric = param->type == WFX_PARAM_NUMBER || param->type == WFX_PARAM_INTEGER;
    const char *fault = NULL;
    if (!param->help)
        fault = "has no help; describe it in a few words";
    else if (param->type == WFX_PARAM_TABLE || param->type > WFX_PARAM_ROWS || param->fields ||
             param->field_count || param->replaces)
        fault = "is a table, or of no known type; choose another wfx_param_type";
    else if (param->unit > WFX_UNIT_HZ)
        fault = "has no known unit; choose a wfx_unit";
    else if ((numeric || param->type == WFX_PARAM_ROWS) && !(param->min < param->max))
        fault = "has no range; set min below max";
    else if (param->type == WFX_PARAM_CHOICE && !(param->words && *param->words))
        fault = "is a choice with no words; list its words, ending in NULL";
    else if (param->glides && !cpu->set && !cpu->glide)
        fault = "glides, but the paths have no glide(); add it to each";
    else if (param->glides && cpu->glide && param->type > WFX_PARAM_SWITCH)
        fault = "glides, which only a number, a choice or a switch can; clear its glides";
    if (fault)
        return refuse(err, "its parameter %s %s", param->name, fault);
    return check_default(param, param->fallback, err);
}

static wfx_status check_path(const wfx_descriptor *plugin, const char *name, const wfx_path *path,
                             bool can_be_deferred, wfx_error *err)
{
    if (!path)
        return WFX_OK;
    if (!(path->start && path->process && path->stop))
        return refuse(err, "its %s path lacks start(), process() or stop(); give it all three",
                      name);
    if (can_be_deferred && !path->reset)
        return refuse(err,
                      "its %s path has no reset(), which it needs to recover from a late block "
                      "when a worker runs it; add one",
                      name);
    const wfx_path *reference = plugin->reference;
    const char *odd = !path->glide != !reference->glide           ? "glide"
                      : !path->set_tempo != !reference->set_tempo ? "set_tempo"
                      : !path->midi != !reference->midi           ? "midi"
                                                                  : NULL;
    if (odd)
        return refuse(err, "only one of its reference and %s paths has %s(); add it to each", name,
                      odd);
    if ((path->set_tempo || path->midi) && !path->glide)
        return refuse(err, "its %s path takes the tempo or MIDI, but has no glide(); add one",
                      name);
    return WFX_OK;
}

/* The name is also that of a folder in the cache. */
static bool is_program(const wfx_gpu_program *program)
{
    return program && program->opencl_source && program->name && *program->name != '.' &&
           !strchr(program->name, '/');
}

static wfx_status check_programs(const wfx_descriptor *plugin, wfx_error *err)
{
    if (plugin->program && !(plugin->gpu && is_program(plugin->program)))
        return refuse(err, "its program has no gpu path, or is not one that warpfx_add_plugin() "
                           "made; leave it NULL");
    for (size_t i = 0; i < WFX_MAX_SELF_TESTS; i++) {
        const wfx_self_test *test = plugin->self_tests[i];
        if (test && !(plugin->gpu && is_program(test->program) && test->run && test->limit_db < 0))
            return refuse(err,
                          "self_tests[%zu] is incomplete; it needs a gpu path, a program, run() "
                          "and a limit below 0 dB",
                          i);
    }
    return WFX_OK;
}

static wfx_status check_code(const wfx_descriptor *plugin, wfx_error *err)
{
    if (!plugin->open || !plugin->close)
        return refuse(err, "it lacks open() or close(); give it both");
    if (!plugin->reference)
        return refuse(err, "it has no reference path; add one, in float64");
    if (!plugin->cpu && !plugin->gpu)
        return refuse(err, "it has only a reference path; add a cpu or a gpu path");
    if (plugin->split && !plugin->cpu)
        return refuse(err, "it has split() but no cpu path; add one");
    wfx_status status = check_path(plugin, "reference", plugin->reference, false, err);
    if (status == WFX_OK)
        status = check_path(plugin, "gpu", plugin->gpu, true, err);
    return status == WFX_OK ? check_path(plugin, "cpu", plugin->cpu, plugin->gpu != NULL, err)
                            : status;
}

wfx_status wfx_native_validate(const wfx_descriptor *plugin, wfx_error *err)
{
    if (!is_name(plugin->name))
        return refuse(err, "it has no valid name; give it " NAME_RULE);
    if (!plugin->summary)
        return refuse(err, "it has no summary; say in one line what it does");
    wfx_status status = check_code(plugin, err);
    if (status == WFX_OK)
        status = check_programs(plugin, err);
    if (status == WFX_OK)
        status = check_default(&wfx_host_params[WFX_KEY_WET], plugin->wet, err);
    if (status == WFX_OK)
        status = check_default(&wfx_host_params[WFX_KEY_DRY], plugin->dry, err);
    for (size_t i = 0; i < plugin->param_count && status == WFX_OK; i++) {
        status = check_key(plugin, i, err);
        if (status == WFX_OK)
            status = check_param(&plugin->params[i], plugin->cpu ? plugin->cpu : plugin->gpu, err);
    }
    return status;
}

static bool layout_fits(const wfx_shape *shape)
{
    for (uint32_t channel = 0; shape->layout && channel < WFX_MAX_LAYOUT_CHANNELS; channel++) {
        const bool has_speaker = channel < shape->outputs && !shape->layout->b_format;
        if (shape->layout->speakers[channel] > (has_speaker ? WFX_MASK_BITS : WFX_SPEAKER_NONE))
            return false;
    }
    return true;
}

wfx_status wfx_native_validate_shape(const char *function, const wfx_shape *shape, uint32_t rate_hz,
                                     wfx_error *err)
{
    rate_hz = shape->rate_hz ? shape->rate_hz : rate_hz;
    const char *fault = NULL;
    if (shape->outputs == 0)
        fault = "leaves it no outputs; set the shape's members one by one";
    else if (shape->rate_hz && (rate_hz < WFX_MIN_RATE_HZ || rate_hz > WFX_MAX_RATE_HZ))
        fault = "states a rate outside 1 to 768 kHz; leave rate_hz 0 for the stream's";
    else if (shape->tail_frames > (uint64_t)LONGEST_TAIL_SECONDS * rate_hz)
        fault = "states a tail of more than a day; for one with no known end, state a shorter one "
                "and set tail_is_cap";
    else if (shape->decay_frames > shape->tail_frames)
        fault = "states a decay that is longer than its tail; count it in tail_frames too";
    else if (!layout_fits(shape))
        fault = "states a layout that does not fit its outputs; give each a wfx_speaker, or none "
                "for B-format, and leave the rest zero";
    _Static_assert(WFX_MIN_RATE_HZ == 1000 && WFX_MAX_RATE_HZ == 768000, "the message names them");
    return fault ? refuse(err, "its %s() %s", function, fault) : WFX_OK;
}

static const char *part_fault(const wfx_split_request *request, wfx_part whole,
                              const wfx_part *part, size_t index)
{
    const uint32_t block = part->block_frames;
    const bool is_whole = part->inputs == whole.inputs && part->outputs == whole.outputs;
    if (!part->cpu || (!part->gpu && part->deferred && request->worker_domain == WFX_DOMAIN_GPU))
        return "it lacks a path; give it a cpu path, and a gpu path if it is deferred to a GPU";
    if (!part->inputs || (uint64_t)part->first_input + part->inputs > whole.inputs ||
        !part->outputs || (uint64_t)part->first_output + part->outputs > whole.outputs)
        return "it has no channels, or some that the effect lacks; keep within the stream and the "
               "shape";
    if (!block || block & (block - 1) || block > WFX_MAX_BLOCK_FRAMES ||
        part->slack_frames > WFX_MAX_IR_FRAMES)
        return "its block or slack cannot be used; make the block a power of two up to 2^22, and "
               "the slack at most 2^24";
    if (request->one_part)
        return index == 0 && is_whole && part->deferred && !part->slack_frames &&
                       block == request->first_block_frames
                   ? NULL
                   : "the request is for one_part; give just that, or no parts";
    if (block == 1 && (index > 0 || part->slack_frames || !is_whole || part->deferred))
        return "its blocks are of one frame; put it first, on every channel, with no slack and not "
               "deferred";
    if ((uint64_t)part->slack_frames + request->bought_frames + 1 < block)
        return "it has too little slack to gather a block; give it more, or shorter blocks";
    return NULL;
}

wfx_status wfx_native_validate_parts(const wfx_descriptor *plugin, const wfx_split_request *request,
                                     wfx_part whole, const wfx_part *parts, size_t count,
                                     wfx_error *err)
{
    for (size_t i = 0; i < count; i++) {
        const char *fault = part_fault(request, whole, &parts[i], i);
        if (fault || check_path(plugin, "cpu", parts[i].cpu, parts[i].deferred, err) != WFX_OK ||
            check_path(plugin, "gpu", parts[i].gpu, true, err) != WFX_OK)
            return refuse(err, "parts[%zu] of its split(): %s", i, fault ? fault : err->message);
    }
    return WFX_OK;
}
