#include "host/plugins/vst3/session.h"

#include <sys/mman.h>
#include <unistd.h>

#include "host/plugins/errors.h"
#include "host/plugins/vst3/application.h"
#include "host/plugins/vst3/stream.h"

static v3_result query_handler(void *self, const v3_tuid iid, void **out)
{
    return wfx_vst3_query_own(self, v3_component_handler_iid, iid, out);
}

static v3_result ignore_gesture(void *self, v3_param_id id)
{
    (void)self, (void)id;
    return V3_OK;
}

static v3_result perform_edit(void *self, v3_param_id id, double value)
{
    wfx_vst3_parameters_edit(&((wfx_vst3_session *)self)->parameters, id, value);
    return V3_OK;
}

/* The other reasons concern only what a host shows. A reload is only a restart, as in JUCE, Ardour
 * and Qtractor, so plugins cannot count on more. */
static v3_result restart(void *self, int32_t reasons)
{
    enum { NEW_BUSES = V3_RESTART_IO_CHANGED | V3_RESTART_RELOAD_COMPONENT };
    wfx_vst3_session *session = self;
    if (reasons & NEW_BUSES)
        session->has_new_buses = true;
    if (reasons & (NEW_BUSES | V3_RESTART_LATENCY_CHANGED))
        session->wants_restart = true;
    return V3_OK;
}

/* NULL on failure. */
static void *create(const wfx_vst3_class *class, const v3_tuid class_id, const v3_tuid iid)
{
    void *object = NULL;
    if ((*class->factory)->create_instance(class->factory, class_id, iid, &object) != V3_OK)
        return NULL;
    return object;
}

static void connect(wfx_vst3_session *self)
{
    struct v3_connection_point ***points = self->points;
    points[0] = wfx_vst3_query(self->component, v3_connection_point_iid);
    points[1] = wfx_vst3_query(self->controller, v3_connection_point_iid);
    for (size_t i = 0; i < 2 && points[0] && points[1]; i++)
        (*points[i])->connect(points[i], points[1 - i]);
}

/* A new controller learns its values from the processor's state. */
static void share_state(const wfx_vst3_session *self)
{
    const int fd = memfd_create("state", MFD_CLOEXEC);
    if (fd < 0)
        return;
    wfx_vst3_stream stream;
    struct v3_bstream **bytes = wfx_vst3_stream_open(&stream, fd, 0, 0);
    if ((*self->component)->get_state(self->component, bytes) == V3_OK && stream.bytes > 0) {
        stream.position = 0;
        (*self->controller)->set_component_state(self->controller, bytes);
    }
    close(fd);
}

/* The controller is either the component itself, or an object of a class that it names. */
static bool find_controller(wfx_vst3_session *self)
{
    v3_tuid class_id = {0};
    self->controller = wfx_vst3_query(self->component, v3_edit_controller_iid);
    if (self->controller ||
        (*self->component)->get_controller_class_id(self->component, class_id) != V3_OK)
        return true;
    self->controller = create(self->class, class_id, v3_edit_controller_iid);
    if (!self->controller)
        return true;
    self->has_separate_controller =
        (*self->controller)->initialize(self->controller, wfx_vst3_application()) == V3_OK;
    return self->has_separate_controller;
}

wfx_status wfx_vst3_session_open(wfx_vst3_session *self, const wfx_vst3_class *class,
                                 wfx_error *err)
{
    static const struct v3_component_handler HANDLER = {
        WFX_VST3_UNCOUNTED(query_handler), .begin_edit = ignore_gesture,
        .perform_edit = perform_edit, .end_edit = ignore_gesture, .restart_component = restart};
    *self = (wfx_vst3_session){&HANDLER, .class = class};
    self->component = create(class, class->info.class_id, v3_component_iid);
    self->is_initialised =
        self->component &&
        (*self->component)->initialize(self->component, wfx_vst3_application()) == V3_OK;
    if (self->is_initialised)
        self->processor = wfx_vst3_query(self->component, v3_audio_processor_iid);
    if (!self->is_initialised || !self->processor || !find_controller(self))
        return wfx_fail_plugin_creation(class->info.name, err);

    if (self->controller)
        (*self->controller)->set_component_handler(self->controller, (void *)&self->handler);
    /* Some controllers have no parameters until they are connected. */
    if (self->has_separate_controller) {
        connect(self);
        share_state(self);
    }
    return wfx_vst3_parameters_init(&self->parameters, self->controller, err);
}

void wfx_vst3_session_close(wfx_vst3_session *self)
{
    struct v3_connection_point ***points = self->points;
    for (size_t i = 0; i < 2 && points[0] && points[1]; i++)
        (*points[i])->disconnect(points[i], points[1 - i]);
    wfx_vst3_release(points[0]);
    wfx_vst3_release(points[1]);
    if (self->has_separate_controller)
        (*self->controller)->terminate(self->controller);
    if (self->is_initialised)
        (*self->component)->terminate(self->component);
    wfx_vst3_release(self->controller);
    wfx_vst3_release(self->processor);
    wfx_vst3_release(self->component);
    wfx_vst3_parameters_release(&self->parameters);
}
