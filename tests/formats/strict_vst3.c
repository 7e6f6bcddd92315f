/* A mono VST3 plugin that aborts when its host breaks a rule. It multiplies by its gain, adds its
 * side chain if that is on, and repeats its first sound after `Wait`. That runs from 0 to 1, is
 * shown as 20 s * value^2, and is its tail; like many, the plugin reads a time without heeding its
 * unit. `Mode` can mute it when offline, or when not. Program n sets a gain of n + 1, in the
 * controller alone. On MIDI channel 3 it adds the bend, twice the pressure, and a key's pressure.
 * Program 2 adds an output bus, and program 4 makes every bus stereo.
 */
#undef NDEBUG
#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h> // NOLINT(readability-duplicate-include): clang-tidy 14 is mistaken

#include "host/plugins/vst3/api.h"

/* The interfaces fix the signatures. NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { PROGRAM, BEND, PRESSURE, WAIT, MODE, GAIN, PARAMETER_COUNT, FIRST_ID = 900 };
enum { STATE_BYTES = (PARAMETER_COUNT - WAIT) * sizeof(double) };
enum { MIDI_CHANNEL = 2, AFTERTOUCH_CONTROLLER = 128, BEND_CONTROLLER, LAST_PROGRAM = 4 };
enum { EXTRA_BUS_PROGRAM = 2, STEREO_PROGRAM = 4 };
enum { ALWAYS, ONLY_OFFLINE, ONLY_LIVE };
enum { MOST_GAIN = 8, LONGEST_WAIT_SECONDS = 20 };
enum stage { CREATED, INITIALISED, ACTIVE, PROCESSING };

static const double DEFAULTS[PARAMETER_COUNT] = {[GAIN] = 1.0 / MOST_GAIN};

typedef struct strict {
    const struct v3_component *component;
    const struct v3_audio_processor *processor;
    const struct v3_edit_controller *controller;
    const struct v3_midi_mapping *mapping;
    uint32_t users;
    pthread_t main_thread;
    enum stage stage;
    struct v3_process_setup setup;
    struct v3_component_handler **handler;
    bool active_buses[2][2], has_extra_bus, is_stereo;
    double values[PARAMETER_COUNT], controller_values[PARAMETER_COUNT];
    float first_sound;
    int64_t frames_since;
} strict;

#define SELF(member) ((strict *)((char *)object - offsetof(strict, member)))

static void advance(strict *self, enum stage from, enum stage to)
{
    assert(self->stage == from);
    self->stage = to;
}

static v3_result query(void *object, const v3_tuid iid, void **out)
{
    strict *self = object;
    assert(self != NULL);
    *out = v3_tuid_match(iid, v3_audio_processor_iid)   ? (void *)&self->processor
           : v3_tuid_match(iid, v3_edit_controller_iid) ? (void *)&self->controller
                                                        : NULL;
    self->users += *out != NULL;
    return *out ? V3_OK : V3_NO_INTERFACE;
}

static v3_result query_nothing(void *object, const v3_tuid iid, void **out)
{
    return V3_NO_INTERFACE;
}

static v3_result query_controller(void *object, const v3_tuid iid, void **out)
{
    *out = v3_tuid_match(iid, v3_midi_mapping_iid) ? &SELF(controller)->mapping : NULL;
    return *out ? V3_OK : V3_NO_INTERFACE;
}

static uint32_t unref(void *object)
{
    strict *self = object;
    if (--self->users > 0)
        return self->users;
    assert(self->stage == CREATED);
    free(self);
    return 0;
}

static uint32_t unref_processor(void *object)
{
    return unref(SELF(processor));
}

static uint32_t unref_controller(void *object)
{
    return unref(SELF(controller));
}

/* The host must be able to make a message, which keeps what it is given. */
static v3_result initialise(void *object, struct v3_funknown **context)
{
    struct v3_host_application **host = wfx_vst3_query(context, v3_host_application_iid);
    struct v3_message **message;
    v3_tuid iid = V3_ID_COPY(v3_message_iid);
    assert(host && (*host)->create_instance(host, iid, iid, (void **)&message) == V3_OK);
    v3_attribute_list **list = (*message)->get_attributes(message);
    (*list)->set_int(list, "a", 1);
    (*list)->set_binary(list, "b", "xy", 2);
    (*list)->set_float(list, "a", 0.5);
    double number;
    const void *data;
    uint32_t bytes;
    assert((*list)->get_float(list, "a", &number) == V3_OK && number == 0.5);
    assert((*list)->get_int(list, "a", &(int64_t){0}) != V3_OK);
    assert((*list)->get_binary(list, "b", &data, &bytes) == V3_OK && bytes == 2);
    assert(memcmp(data, "xy", bytes) == 0);
    wfx_vst3_release(message);
    wfx_vst3_release(host);
    advance(object, CREATED, INITIALISED);
    return V3_OK;
}

static v3_result terminate(void *object)
{
    advance(object, INITIALISED, CREATED);
    return V3_OK;
}

static int32_t count_buses(void *object, int32_t media, int32_t direction)
{
    return media != V3_AUDIO       ? 0
           : direction == V3_INPUT ? 2
                                   : 1 + ((strict *)object)->has_extra_bus;
}

static v3_result get_bus(void *object, int32_t media, int32_t direction, int32_t index,
                         struct v3_bus_info *info)
{
    *info = (struct v3_bus_info){
        media, direction, 1 + ((strict *)object)->is_stereo, {'B', 0xfc, 's'}, .bus_type = index};
    return V3_OK;
}

static v3_result activate_bus(void *object, int32_t media, int32_t direction, int32_t index,
                              v3_bool on)
{
    advance(object, INITIALISED, INITIALISED);
    assert(((strict *)object)->setup.sample_rate > 0);
    ((strict *)object)->active_buses[direction][index] = on;
    return V3_OK;
}

static v3_result set_active(void *object, v3_bool on)
{
    const strict *self = object;
    assert(self->setup.sample_rate > 0 && self->active_buses[0][0] && self->active_buses[1][0]);
    advance(object, on ? INITIALISED : ACTIVE, on ? ACTIVE : INITIALISED);
    return V3_OK;
}

static v3_result set_state(void *object, struct v3_bstream **stream)
{
    strict *self = object;
    int32_t got;
    (*stream)->read(stream, &self->values[WAIT], STATE_BYTES, &got);
    return got == STATE_BYTES ? V3_OK : V3_FALSE;
}

static v3_result get_state(void *object, struct v3_bstream **stream)
{
    strict *self = object;
    return (*stream)->write(stream, &self->values[WAIT], STATE_BYTES, NULL);
}

static v3_result no_state(void *object, struct v3_bstream **stream)
{
    return V3_NOT_IMPLEMENTED;
}

static v3_result arrange(void *object, v3_speaker_arrangement *inputs, int32_t input_count,
                         v3_speaker_arrangement *outputs, int32_t output_count)
{
    assert(input_count == 2 && inputs[1] == V3_SPEAKER_M);
    assert(output_count == 1 + SELF(processor)->has_extra_bus);
    return V3_OK;
}

static v3_result get_arrangement(void *object, int32_t direction, int32_t index,
                                 v3_speaker_arrangement *out)
{
    *out = V3_SPEAKER_M;
    return V3_OK;
}

static uint32_t get_latency(void *object)
{
    return 0;
}

static double wait_seconds(double value)
{
    return LONGEST_WAIT_SECONDS * value * value;
}

static uint32_t get_tail(void *object)
{
    const strict *self = SELF(processor);
    return (uint32_t)lround(wait_seconds(self->values[WAIT]) * self->setup.sample_rate);
}

static v3_result set_up(void *object, struct v3_process_setup *setup)
{
    advance(SELF(processor), INITIALISED, INITIALISED);
    SELF(processor)->setup = *setup;
    return V3_OK;
}

static v3_result set_processing(void *object, v3_bool on)
{
    advance(SELF(processor), on ? ACTIVE : PROCESSING, on ? PROCESSING : ACTIVE);
    return V3_OK;
}

/* As most do, it takes only the last point of each queue. */
static void take_changes(strict *self, struct v3_param_changes **changes)
{
    for (int32_t i = 0; i < (*changes)->get_param_count(changes); i++) {
        struct v3_param_value_queue **queue = (*changes)->get_param_data(changes, i);
        double *value = &self->values[(*queue)->get_param_id(queue) - FIRST_ID];
        (*queue)->get_point(queue, (*queue)->get_point_count(queue) - 1, &(int32_t){0}, value);
        assert(*value >= 0 && *value <= 1);
    }
}

static v3_result process(void *object, struct v3_process_data *data)
{
    strict *self = SELF(processor);
    advance(self, PROCESSING, PROCESSING);
    assert(data->nframes <= self->setup.max_block_size && data->num_input_buses == 2);
    assert(data->process_mode == self->setup.process_mode);
    assert(data->process_mode != V3_OFFLINE || data->num_output_buses == 1 + self->has_extra_bus);
    take_changes(self, data->input_params);
    const bool mutes =
        2 * self->values[MODE] == (data->process_mode == V3_OFFLINE ? ONLY_LIVE : ONLY_OFFLINE);
    const uint32_t wait_frames = get_tail(object);
    const float *in = data->inputs[0].channel_buffers_32[0];
    const float *key = data->inputs[1].channel_buffers_32[0];
    for (int32_t i = 0; i < data->nframes; i++) {
        float sample = (float)(MOST_GAIN * self->values[GAIN]) * in[i];
        sample += self->active_buses[V3_INPUT][1] ? key[i] : 0;
        sample += (float)(self->values[BEND] + 2 * self->values[PRESSURE]);
        if (self->first_sound == 0)
            self->first_sound = in[i];
        else if (++self->frames_since == wait_frames)
            sample += self->first_sound;
        data->outputs->channel_buffers_32[0][i] = mutes ? 0 : sample;
    }
    struct v3_event_list **events = data->input_events;
    struct v3_event event;
    for (int32_t i = 0; (*events)->get_event(events, i, &event) == V3_OK; i++)
        if (event.type == V3_EVENT_POLY_PRESSURE && event.poly_pressure.channel == MIDI_CHANNEL)
            data->outputs->channel_buffers_32[0][event.sample_offset] +=
                event.poly_pressure.pressure;
    return V3_OK;
}

static void widen(const char *text, v3_str_128 wide)
{
    while ((*wide++ = (unsigned char)*text++))
        continue;
}

static int32_t count_parameters(void *object)
{
    return PARAMETER_COUNT;
}

static v3_result get_parameter(void *object, int32_t index, struct v3_param_info *info)
{
    static const int32_t STEPS[PARAMETER_COUNT] = {[PROGRAM] = LAST_PROGRAM, [MODE] = 2};
    const int32_t flags = index == PROGRAM ? V3_PARAM_PROGRAM_CHANGE
                          : index >= WAIT  ? V3_PARAM_CAN_AUTOMATE
                                           : 0;
    *info = (struct v3_param_info){FIRST_ID + (v3_param_id)index, .step_count = STEPS[index],
                                   .default_normalised_value = DEFAULTS[index], .flags = flags};
    widen((const char *[]){"Program", "Bend", "Pressure", "Wait", "Mode", "Gain"}[index],
          info->title);
    widen(index == WAIT ? "s" : "", info->units);
    return V3_OK;
}

static v3_result show(void *object, v3_param_id id, double value, v3_str_128 out)
{
    static const char *const MODES[] = {"Always", "Offline", "Live"};
    char text[32];
    snprintf(text, sizeof text, "%.6f",
             id == FIRST_ID + WAIT ? wait_seconds(value) : MOST_GAIN * value);
    widen(id == FIRST_ID + MODE ? MODES[lround(2 * value)] : text, out);
    return V3_OK;
}

static v3_result read_text(void *object, v3_param_id id, int16_t *wide, double *value)
{
    char text[32] = "";
    for (size_t i = 0; wide[i] && i + 1 < sizeof text; i++)
        text[i] = (char)wide[i];
    *value = sqrt(strtod(text, NULL) / LONGEST_WAIT_SECONDS);
    return V3_OK;
}

static double to_plain(void *object, v3_param_id id, double value)
{
    return id == FIRST_ID + GAIN ? value * MOST_GAIN : value;
}

static double to_normalised(void *object, v3_param_id id, double plain)
{
    const strict *self = SELF(controller);
    assert(self->stage != PROCESSING || self->setup.process_mode == V3_OFFLINE);
    return id == FIRST_ID + GAIN ? plain / MOST_GAIN : plain;
}

static void choose_buses(strict *self, long program)
{
    const bool has_extra_bus = program == EXTRA_BUS_PROGRAM, is_stereo = program == STEREO_PROGRAM;
    if (has_extra_bus == self->has_extra_bus && is_stereo == self->is_stereo)
        return;
    self->has_extra_bus = has_extra_bus;
    self->is_stereo = is_stereo;
    (*self->handler)->restart_component(self->handler, V3_RESTART_IO_CHANGED);
}

/* The processor hears nothing of this. */
static v3_result set_value(void *object, v3_param_id id, double value)
{
    assert(pthread_equal(SELF(controller)->main_thread, pthread_self()));
    double *values = SELF(controller)->controller_values;
    values[id - FIRST_ID] = value;
    if (id == FIRST_ID + PROGRAM) {
        values[GAIN] = (value * LAST_PROGRAM + 1) / MOST_GAIN;
        choose_buses(SELF(controller), lround(value * LAST_PROGRAM));
    }
    return V3_OK;
}

static double get_value(void *object, v3_param_id id)
{
    return SELF(controller)->controller_values[id - FIRST_ID];
}

static v3_result assign(void *object, int32_t bus, int16_t channel, int16_t number, v3_param_id *id)
{
    *id = FIRST_ID + (number == BEND_CONTROLLER ? BEND : PRESSURE);
    const bool is_known = number == BEND_CONTROLLER || number == AFTERTOUCH_CONTROLLER;
    return is_known && channel == MIDI_CHANNEL ? V3_OK : V3_FALSE;
}

static v3_result set_handler(void *object, struct v3_component_handler **handler)
{
    SELF(controller)->handler = handler;
    return V3_OK;
}

static v3_result create(void *factory, const v3_tuid class_id, const v3_tuid iid, void **out)
{
    static const struct v3_component COMPONENT = {.query_interface = query,
                                                  .unref = unref,
                                                  .initialize = initialise,
                                                  .terminate = terminate,
                                                  .get_bus_count = count_buses,
                                                  .get_bus_info = get_bus,
                                                  .activate_bus = activate_bus,
                                                  .set_active = set_active,
                                                  .set_state = set_state,
                                                  .get_state = get_state};
    static const struct v3_audio_processor PROCESSOR = {.unref = unref_processor,
                                                        .set_bus_arrangements = arrange,
                                                        .get_bus_arrangement = get_arrangement,
                                                        .get_latency_samples = get_latency,
                                                        .setup_processing = set_up,
                                                        .set_processing = set_processing,
                                                        .process = process,
                                                        .get_tail_samples = get_tail};
    static const struct v3_edit_controller CONTROLLER = {
        .query_interface = query_controller,
        .unref = unref_controller,
        .set_component_state = no_state,
        .set_state = no_state,
        .get_state = no_state,
        .get_parameter_count = count_parameters,
        .get_parameter_info = get_parameter,
        .get_parameter_string_for_value = show,
        .get_parameter_value_for_string = read_text,
        .normalised_parameter_to_plain = to_plain,
        .plain_parameter_to_normalised = to_normalised,
        .get_parameter_normalised = get_value,
        .set_parameter_normalised = set_value,
        .set_component_handler = set_handler};
    static const struct v3_midi_mapping MAPPING = {.unref = wfx_vst3_uncounted,
                                                   .get_midi_controller_assignment = assign};
    strict *self = *out = malloc(sizeof *self);
    assert(self && v3_tuid_match(iid, v3_component_iid));
    *self = (strict){&COMPONENT, &PROCESSOR, &CONTROLLER,
                     &MAPPING,   .users = 1, .main_thread = pthread_self()};
    memcpy(self->values, DEFAULTS, sizeof DEFAULTS);
    memcpy(self->controller_values, DEFAULTS, sizeof DEFAULTS);
    return V3_OK;
}

static v3_result get_maker(void *factory, struct v3_factory_info *info)
{
    *info = (struct v3_factory_info){.vendor = "warp/fx"};
    return V3_OK;
}

static int32_t count_classes(void *factory)
{
    return 1;
}

static v3_result get_class(void *factory, int32_t index, struct v3_class_info *info)
{
    *info = (struct v3_class_info){V3_ID(0x01234567, 0x89abcdef, 0, 1), INT32_MAX,
                                   "Audio Module Class", "Strict"};
    return V3_OK;
}

static bool entered;

__attribute__((visibility("default"))) bool ModuleEntry(void *library);
__attribute__((visibility("default"))) void *GetPluginFactory(void);

bool ModuleEntry(void *library)
{
    assert(library && !entered);
    return entered = true;
}

void *GetPluginFactory(void)
{
    static const struct v3_plugin_factory METHODS = {.query_interface = query_nothing,
                                                     .get_factory_info = get_maker,
                                                     .num_classes = count_classes,
                                                     .get_class_info = get_class,
                                                     .create_instance = create};
    static const struct v3_plugin_factory *factory = &METHODS;
    assert(entered);
    return (void *)&factory;
}
/* NOLINTEND(misc-unused-parameters) */
