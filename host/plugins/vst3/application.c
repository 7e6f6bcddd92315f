#include "host/plugins/vst3/application.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>

#include "host/plugins/vst3/text.h"

typedef enum attribute_type { INTEGER, FLOAT, STRING, BINARY } attribute_type;

typedef struct attribute {
    struct attribute *next;
    char *id;
    attribute_type type;
    uint32_t bytes;
    max_align_t value[];
} attribute;

/* A message and its list of attributes are two interfaces with one reference count. */
typedef struct message {
    const struct v3_message *methods;
    const struct v3_attribute_list *list_methods;
    atomic_uint users;
    char *id;
    attribute *attributes;
} message;

static uint32_t ref_message(void *self)
{
    return ++((message *)self)->users;
}

static uint32_t unref_message(void *object)
{
    message *self = object;
    const uint32_t users = --self->users;
    if (users > 0)
        return users;
    for (attribute *next, *each = self->attributes; each; each = next) {
        next = each->next;
        free(each->id);
        free(each);
    }
    free(self->id);
    free(self);
    return 0;
}

static message *owner_of(void *list)
{
    return (message *)((char *)list - offsetof(message, list_methods));
}

static uint32_t ref_list(void *list)
{
    return ref_message(owner_of(list));
}

static uint32_t unref_list(void *list)
{
    return unref_message(owner_of(list));
}

static v3_result query_list(void *list, const v3_tuid iid, void **out)
{
    return wfx_vst3_query_own(list, v3_attribute_list_iid, iid, out);
}

/* The link to the attribute of that id, or the one at the end of the list. */
static attribute **link_to(void *list, const char *id)
{
    attribute **link = &owner_of(list)->attributes;
    while (*link && strcmp((*link)->id, id) != 0)
        link = &(*link)->next;
    return link;
}

static v3_result put(void *list, const char *id, attribute_type type, const void *value,
                     uint32_t bytes)
{
    if (!id || (!value && bytes > 0))
        return V3_INVALID_ARG;
    attribute **link = link_to(list, id), *old = *link, *added = malloc(sizeof *added + bytes);
    if (added)
        *added = (attribute){old ? old->next : NULL, old ? old->id : strdup(id), type, bytes};
    if (!added || !added->id) {
        free(added);
        return V3_NOMEM;
    }
    if (bytes > 0)
        memcpy(added->value, value, bytes);
    *link = added;
    free(old);
    return V3_OK;
}

static const attribute *find(void *list, const char *id, attribute_type type)
{
    const attribute *found = id ? *link_to(list, id) : NULL;
    return found && found->type == type ? found : NULL;
}

static v3_result copy_out(const attribute *found, void *value, uint32_t bytes)
{
    if (found)
        memcpy(value, found->value, found->bytes < bytes ? found->bytes : bytes);
    return found ? V3_OK : V3_FALSE;
}

static v3_result set_int(void *list, const char *id, int64_t value)
{
    return put(list, id, INTEGER, &value, sizeof value);
}

static v3_result get_int(void *list, const char *id, int64_t *value)
{
    return copy_out(find(list, id, INTEGER), value, sizeof *value);
}

static v3_result set_float(void *list, const char *id, double value)
{
    return put(list, id, FLOAT, &value, sizeof value);
}

static v3_result get_float(void *list, const char *id, double *value)
{
    return copy_out(find(list, id, FLOAT), value, sizeof *value);
}

static v3_result set_string(void *list, const char *id, const int16_t *string)
{
    uint32_t length = 0;
    while (string && string[length])
        length++;
    return put(list, id, STRING, string, (length + 1) * (uint32_t)sizeof *string);
}

static v3_result get_string(void *list, const char *id, int16_t *string, uint32_t bytes)
{
    return copy_out(find(list, id, STRING), string, bytes);
}

static v3_result set_binary(void *list, const char *id, const void *data, uint32_t bytes)
{
    return put(list, id, BINARY, data, bytes);
}

static v3_result get_binary(void *list, const char *id, const void **data, uint32_t *bytes)
{
    const attribute *found = find(list, id, BINARY);
    *data = found ? found->value : NULL;
    *bytes = found ? found->bytes : 0;
    return found ? V3_OK : V3_FALSE;
}

static v3_result query_message(void *self, const v3_tuid iid, void **out)
{
    return wfx_vst3_query_own(self, v3_message_iid, iid, out);
}

static const char *get_id(void *self)
{
    return ((message *)self)->id;
}

static void set_id(void *object, const char *id)
{
    message *self = object;
    char *copy = id ? strdup(id) : NULL;
    free(self->id);
    self->id = copy;
}

static v3_attribute_list **get_attributes(void *self)
{
    return (v3_attribute_list **)&((message *)self)->list_methods;
}

static v3_result create(void *self, v3_tuid class_id, v3_tuid iid, void **out)
{
    static const struct v3_message MESSAGE = {.query_interface = query_message,
                                              .ref = ref_message,
                                              .unref = unref_message,
                                              .get_message_id = get_id,
                                              .set_message_id = set_id,
                                              .get_attributes = get_attributes};
    static const struct v3_attribute_list LIST = {.query_interface = query_list,
                                                  .ref = ref_list,
                                                  .unref = unref_list,
                                                  .set_int = set_int,
                                                  .get_int = get_int,
                                                  .set_float = set_float,
                                                  .get_float = get_float,
                                                  .set_string = set_string,
                                                  .get_string = get_string,
                                                  .set_binary = set_binary,
                                                  .get_binary = get_binary};
    (void)self, (void)class_id;
    *out = NULL;
    const bool is_list = v3_tuid_match(iid, v3_attribute_list_iid);
    if (!is_list && !v3_tuid_match(iid, v3_message_iid))
        return V3_FALSE;
    message *made = malloc(sizeof *made);
    if (!made)
        return V3_NOMEM;
    *made = (message){&MESSAGE, &LIST, .users = 1};
    *out = is_list ? (void *)get_attributes(made) : made;
    return V3_OK;
}

static v3_result get_name(void *self, v3_str_128 name)
{
    (void)self;
    wfx_vst3_write_text("warpfx", name);
    return V3_OK;
}

static v3_result query_application(void *self, const v3_tuid iid, void **out)
{
    return wfx_vst3_query_own(self, v3_host_application_iid, iid, out);
}

struct v3_funknown **wfx_vst3_application(void)
{
    static const struct v3_host_application METHODS = {
        WFX_VST3_UNCOUNTED(query_application), .get_name = get_name, .create_instance = create};
    static const struct v3_host_application *application = &METHODS;
    return (struct v3_funknown **)&application;
}
