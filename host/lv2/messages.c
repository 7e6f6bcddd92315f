#include "host/lv2/messages.h"

#include <lv2/atom/util.h>

static const LV2_Atom *property_of(const LV2_Atom_Object *object, LV2_URID key)
{
    const LV2_Atom *value = NULL;
    lv2_atom_object_get(object, key, &value, 0);
    return value;
}

static bool read_file(daw_instance *self, const LV2_Atom_Object *set)
{
    const LV2_Atom *key = property_of(set, self->urids.patch_property);
    const LV2_Atom *value = property_of(set, self->urids.patch_value);
    if (!key || key->type != self->forge.URID ||
        ((const LV2_Atom_URID *)key)->body != self->urids.file || !value ||
        (value->type != self->forge.Path && value->type != self->forge.String))
        return false;
    /* A path that is cut short here is then reported as missing. */
    const char *path = LV2_ATOM_BODY_CONST(value);
    daw_mailbox_post(&self->chosen, path,
                     strnlen(path, value->size < PATH_MAX ? value->size : PATH_MAX - 1));
    return true;
}

static bool read_tempo(daw_instance *self, const LV2_Atom_Object *position)
{
    const LV2_Atom *value = property_of(position, self->urids.tempo);
    const float bpm = !value                             ? 0
                      : value->type == self->forge.Float ? ((const LV2_Atom_Float *)value)->body
                      : value->type == self->forge.Double
                          ? (float)((const LV2_Atom_Double *)value)->body
                          : 0;
    return isnormal(bpm) && bpm > 0 && atomic_exchange(&self->tempo_bpm, bpm) != bpm;
}

bool daw_messages_read(daw_instance *instance)
{
    const LV2_Atom_Sequence *events = instance->ports[DAW_PORT_EVENTS];
    if (!events)
        return false;
    bool has_changed = false;
    LV2_ATOM_SEQUENCE_FOREACH(events, event)
    {
        if (!lv2_atom_forge_is_object_type(&instance->forge, event->body.type))
            continue;
        const LV2_Atom_Object *object = (const LV2_Atom_Object *)&event->body;
        if (object->body.otype == instance->urids.patch_get)
            instance->must_notify = true;
        else if (object->body.otype == instance->urids.patch_set)
            has_changed |= read_file(instance, object);
        else if (object->body.otype == instance->urids.position && !instance->description->effect)
            has_changed |= read_tempo(instance, object);
    }
    return has_changed;
}

static void write_file(daw_instance *self)
{
    enum { ENVELOPE_BYTES = 80 };
    LV2_Atom_Forge *forge = &self->forge;
    const char *path = daw_mailbox_path(&self->shown);
    const uint32_t length = (uint32_t)strlen(path);
    if (forge->size - forge->offset < length + ENVELOPE_BYTES)
        return;
    LV2_Atom_Forge_Frame set;
    lv2_atom_forge_frame_time(forge, 0);
    lv2_atom_forge_object(forge, &set, 0, self->urids.patch_set);
    lv2_atom_forge_key(forge, self->urids.patch_property);
    lv2_atom_forge_urid(forge, self->urids.file);
    lv2_atom_forge_key(forge, self->urids.patch_value);
    lv2_atom_forge_path(forge, path, length);
    lv2_atom_forge_pop(forge, &set);
    self->must_notify = false;
}

void daw_messages_write(daw_instance *instance)
{
    LV2_Atom *notify = instance->ports[DAW_PORT_NOTIFY];
    if (!notify)
        return;
    instance->must_notify |= daw_mailbox_fetch(&instance->shown);
    LV2_Atom_Forge_Frame sequence;
    lv2_atom_forge_set_buffer(&instance->forge, (uint8_t *)notify, notify->size);
    if (!lv2_atom_forge_sequence_head(&instance->forge, &sequence, 0))
        return;
    if (instance->must_notify)
        write_file(instance);
    lv2_atom_forge_pop(&instance->forge, &sequence);
}
