"""RealtimeKit's interface on a private bus: ADDRESS LOG. It logs requests, and changes nothing."""

import resource
import sys
from pathlib import Path
from typing import Any

import dbus
import dbus.service
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import GLib

NAME = "org.freedesktop.RealtimeKit1"
LIMITS = {"MaxRealtimePriority": dbus.Int32(20), "RTTimeUSecMax": dbus.Int64(200000)}


class Service(dbus.service.Object):
    @dbus.service.method(dbus.PROPERTIES_IFACE, "ss", "v")
    def Get(self, interface: str, name: str) -> Any:
        return {NAME: LIMITS}[interface][name]

    @dbus.service.method(NAME, "tu")
    def MakeThreadRealtime(self, thread: int, priority: int) -> None:
        _, most_us = resource.prlimit(thread, resource.RLIMIT_RTTIME)
        if priority > LIMITS["MaxRealtimePriority"] or not 0 < most_us <= LIMITS["RTTimeUSecMax"]:
            raise PermissionError
        with open(sys.argv[2], "a") as log:
            print(int(thread), int(priority), file=log)


bus = dbus.bus.BusConnection(sys.argv[1], mainloop=DBusGMainLoop())
service = Service(bus, "/org/freedesktop/RealtimeKit1", dbus.service.BusName(NAME, bus))
Path(sys.argv[2]).touch()
GLib.MainLoop().run()
