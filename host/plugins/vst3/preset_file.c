#include "host/plugins/vst3/preset_file.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/plugins/state_file.h"
#include "host/plugins/vst3/stream.h"
#include "host/plugins/vst3/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file is read as it lies");

enum { TAG_BYTES = 4, MAX_CHUNKS = 128 };

typedef struct __attribute__((packed)) header {
    char tag[TAG_BYTES];
    int32_t version;
    char class_id[WFX_VST3_ID_DIGITS];
    int64_t list_start;
} header;

typedef struct __attribute__((packed)) chunk {
    char tag[TAG_BYTES];
    int64_t start, bytes;
} chunk;

typedef struct __attribute__((packed)) chunk_list {
    char tag[TAG_BYTES];
    uint32_t count;
    chunk chunks[MAX_CHUNKS];
} chunk_list;

static size_t list_bytes(const chunk_list *list)
{
    return offsetof(chunk_list, chunks) + list->count * sizeof(chunk);
}

/* False unless the list and all its chunks lie within the file. */
static bool read_list(int fd, const header *head, int64_t file_bytes, chunk_list *list)
{
    const ssize_t got = pread(fd, list, sizeof *list, head->list_start);
    bool whole = got > 0 && !memcmp(list->tag, "List", TAG_BYTES) && list->count <= MAX_CHUNKS &&
                 (size_t)got >= list_bytes(list);
    for (uint32_t i = 0; whole && i < list->count; i++) {
        const chunk each = list->chunks[i];
        whole = each.start >= 0 && each.bytes >= 0 && each.bytes <= file_bytes - each.start;
    }
    return whole;
}

/* NULL if it has no such chunk, or an empty one. */
static struct v3_bstream **open_chunk(int fd, const chunk_list *list, const char *tag,
                                      wfx_vst3_stream *stream)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (!memcmp(list->chunks[i].tag, tag, TAG_BYTES) && list->chunks[i].bytes > 0)
            return wfx_vst3_stream_open(stream, fd, list->chunks[i].start, list->chunks[i].bytes);
    return NULL;
}

/* The controller holds only what a window shows, so its result is ignored. */
static bool restore(const wfx_vst3_session *session, int fd, const chunk_list *list)
{
    struct v3_edit_controller **controller = session->controller;
    wfx_vst3_stream stream;
    struct v3_bstream **bytes = open_chunk(fd, list, "Comp", &stream);
    if (!bytes || (*session->component)->set_state(session->component, bytes) != V3_OK)
        return false;
    if (controller)
        (*controller)->set_component_state(controller, open_chunk(fd, list, "Comp", &stream));
    if (controller && (bytes = open_chunk(fd, list, "Cont", &stream)))
        (*controller)->set_state(controller, bytes);
    return true;
}

static wfx_status load(const wfx_vst3_session *session, const char *path, int fd, wfx_error *err)
{
    const struct v3_class_info_2 *plugin = &session->class->info;
    header head;
    chunk_list list = {0};
    struct stat file;
    if (fstat(fd, &file) != 0 || pread(fd, &head, sizeof head, 0) != sizeof head ||
        memcmp(head.tag, "VST3", TAG_BYTES) != 0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: not a VST3 preset; give a .vstpreset that a host saved", path);
    if (strncasecmp(head.class_id, wfx_vst3_id_text(plugin->class_id).text, WFX_VST3_ID_DIGITS) !=
        0)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: this is a preset of another plugin than %s; use it with that one",
                        path, plugin->name);
    if (!read_list(fd, &head, file.st_size, &list))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: the preset is damaged or cut short; save it again", path);
    if (!restore(session, fd, &list))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: holds no state that %s can load; save it again with this version of "
                        "the plugin",
                        path, plugin->name);
    return WFX_OK;
}

wfx_status wfx_vst3_load_preset(const wfx_vst3_session *session, const char *path, wfx_error *err)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return wfx_fail(err, WFX_ERR_FILE, "%s: %s; check the path", path, strerror(errno));
    const wfx_status status = load(session, path, fd, err);
    close(fd);
    return status;
}

/* Appends a state to the file, if the plugin gives one. Returns an errno or 0. */
static int add_chunk(int fd, header *head, chunk_list *list, const char *tag, void *object,
                     v3_result (*get_state)(void *, struct v3_bstream **))
{
    wfx_vst3_stream stream;
    if (get_state(object, wfx_vst3_stream_open(&stream, fd, head->list_start, 0)) == V3_OK &&
        stream.bytes > 0) {
        list->chunks[list->count] = (chunk){.start = head->list_start, .bytes = stream.bytes};
        memcpy(list->chunks[list->count++].tag, tag, TAG_BYTES);
        head->list_start += stream.bytes;
    }
    return stream.error;
}

wfx_status wfx_vst3_save_preset(const wfx_vst3_session *session, const char *path, wfx_error *err)
{
    wfx_state_file file;
    const wfx_status status = wfx_state_file_open(&file, path, err);
    if (status != WFX_OK)
        return status;
    header head = {{'V', 'S', 'T', '3'}, .version = 1, .list_start = sizeof head};
    memcpy(head.class_id, wfx_vst3_id_text(session->class->info.class_id).text, WFX_VST3_ID_DIGITS);
    chunk_list list = {.tag = {'L', 'i', 's', 't'}};

    const int fd = fileno(file.stream);
    file.error =
        add_chunk(fd, &head, &list, "Comp", session->component, (*session->component)->get_state);
    const bool given = list.count > 0;
    if (given && !file.error && session->controller)
        file.error = add_chunk(fd, &head, &list, "Cont", session->controller,
                               (*session->controller)->get_state);
    fwrite(&head, sizeof head, 1, file.stream);
    fseeko(file.stream, head.list_start, SEEK_SET);
    fwrite(&list, list_bytes(&list), 1, file.stream);
    return wfx_state_file_close(&file, given, err);
}
