#include "host/card/rtkit.h"

#include <dbus/dbus.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/resource.h>

#include "host/base/shared_library.h"

// clang-format off
#define FUNCTIONS(X)                                                                              \
    X(bus_get_private) X(connection_send_with_reply_and_block)                                    \
    X(connection_set_exit_on_disconnect) X(message_append_args_valist)                            \
    X(message_iter_get_arg_type) X(message_iter_get_basic) X(message_iter_init)                   \
    X(message_iter_recurse) X(message_new_method_call) X(message_unref)
// clang-format on

#define POINTER(name) __typeof__(dbus_##name) *(name);
#define SYMBOL(name) {"dbus_" #name, offsetof(struct library, name)},

static struct library {
    FUNCTIONS(POINTER)
} dbus;

#define SERVICE "org.freedesktop.RealtimeKit1"

enum { TIMEOUT_MS = 1000, MAX_THREADS = 256 };

static DBusConnection *bus; /* kept for good */
static pid_t asked[MAX_THREADS];
static atomic_size_t asked_count;
static atomic_bool given_up;

/* Returns the reply, or NULL for a refusal. */
static DBusMessage *call(const char *interface, const char *method, int first_type, ...)
{
    DBusMessage *request =
        dbus.message_new_method_call(SERVICE, "/org/freedesktop/RealtimeKit1", interface, method);
    if (!request)
        return NULL;
    va_list arguments;
    va_start(arguments, first_type);
    DBusMessage *reply =
        dbus.message_append_args_valist(request, first_type, arguments)
            ? dbus.connection_send_with_reply_and_block(bus, request, TIMEOUT_MS, NULL)
            : NULL;
    va_end(arguments);
    dbus.message_unref(request);
    return reply;
}

/* 0 if the service does not tell. */
static int64_t limit_named(const char *name, int type)
{
    const char *interface = SERVICE;
    DBusMessage *reply = call(DBUS_INTERFACE_PROPERTIES, "Get", DBUS_TYPE_STRING, &interface,
                              DBUS_TYPE_STRING, &name, DBUS_TYPE_INVALID);
    if (!reply)
        return 0;
    DBusBasicValue value = {0};
    DBusMessageIter all, variant;
    if (dbus.message_iter_init(reply, &all) &&
        dbus.message_iter_get_arg_type(&all) == DBUS_TYPE_VARIANT) {
        dbus.message_iter_recurse(&all, &variant);
        if (dbus.message_iter_get_arg_type(&variant) == type)
            dbus.message_iter_get_basic(&variant, &value);
    }
    dbus.message_unref(reply);
    return type == DBUS_TYPE_INT32 ? value.i32 : value.i64;
}

static void give_up(int signal_number)
{
    (void)signal_number;
    const int saved_errno = errno;
    given_up = true;
    for (size_t i = 0; i < asked_count; i++)
        sched_setscheduler(asked[i], SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
    errno = saved_errno;
}

/* The service demands a hard limit on a thread's time. The soft one warns with SIGXCPU.
 * Returns the highest priority that it grants, or 0. */
static int connect_service(void)
{
    static const wfx_symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
    if (wfx_shared_library_load("libdbus-1.so.3", symbols, &dbus, &(wfx_error){0}) == WFX_OK)
        bus = dbus.bus_get_private(DBUS_BUS_SYSTEM, NULL);
    if (!bus)
        return 0;
    dbus.connection_set_exit_on_disconnect(bus, false);
    const int64_t most_us = limit_named("RTTimeUSecMax", DBUS_TYPE_INT64);
    struct rlimit limit;
    if (most_us <= 0 || getrlimit(RLIMIT_RTTIME, &limit) != 0)
        return 0;
    if (limit.rlim_max > (rlim_t)most_us)
        limit.rlim_max = (rlim_t)most_us;
    limit.rlim_cur = limit.rlim_max / 2;
    sigaction(SIGXCPU, &(struct sigaction){.sa_handler = give_up, .sa_flags = SA_RESTART}, NULL);
    return setrlimit(RLIMIT_RTTIME, &limit) == 0
               ? (int)limit_named("MaxRealtimePriority", DBUS_TYPE_INT32)
               : 0;
}

int wfx_rtkit_promote(pid_t thread, int priority)
{
    static int highest = -1;
    if (highest < 0)
        highest = connect_service();
    bool may_ask = highest > 0 && !given_up && asked_count < MAX_THREADS;
    for (size_t i = 0; i < asked_count; i++)
        may_ask = may_ask && asked[i] != thread;
    if (!may_ask)
        return 0;
    asked[asked_count] = thread;
    asked_count++;

    const dbus_uint64_t id = (dbus_uint64_t)thread;
    const dbus_uint32_t wanted = (dbus_uint32_t)(priority < highest ? priority : highest);
    DBusMessage *reply = call(SERVICE, "MakeThreadRealtime", DBUS_TYPE_UINT64, &id,
                              DBUS_TYPE_UINT32, &wanted, DBUS_TYPE_INVALID);
    if (!reply)
        return 0;
    dbus.message_unref(reply);
    return (int)wanted;
}

bool wfx_rtkit_has_given_up(void)
{
    return given_up;
}
