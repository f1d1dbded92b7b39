"""What systemd, launchd and the Task Scheduler need in order to run the daemon for one user."""

import os
import re
import subprocess
import sys

from dedupd.daemon.system.native.interface import Service

_UNIT = """\
[Unit]
Description=dedupd, a picture deduplicator

[Service]
Type=notify
ExecStart={command}
ExecReload=kill -HUP $MAINPID
Restart=on-failure
RestartSec=30
WatchdogSec=300
# A worker that runs out of memory costs one file, not the service.
OOMPolicy=continue
KillMode=mixed
CPUSchedulingPolicy=idle
IOSchedulingClass=idle
Nice=19

# Folders are not made read-only, since that needs PrivateUsers, which hides who owns a file.
NoNewPrivileges=yes
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
SystemCallArchitectures=native

[Install]
WantedBy=default.target
"""
# By default a task stops on battery, and after three days.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>99</Count></RestartOnFailure>
  </Settings>
  <Actions><Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec></Actions>
</Task>
"""
_DEDUPD = ["-P", "-m", "dedupd"]


def for_systemd(config_home: str, arguments: list[str]) -> Service:
    def quoted(word: str) -> str:
        word = re.sub(r'[\\"\x00-\x1f\udc80-\udcff]', lambda c: f"\\x{ord(c[0]) % 256:02x}", word)
        return '"' + word.replace("%", "%%").replace("$", "$$") + '"'

    command = " ".join(map(quoted, [sys.executable, *_DEDUPD, *arguments]))
    manager = ["systemctl", "--user"]
    return Service(
        "systemd",
        os.path.join(config_home, "systemd", "user", "dedupd.service"),
        _UNIT.format(command=command).encode(),
        [[*manager, "daemon-reload"], [*manager, "enable", "--now", "dedupd"]],
        [[*manager, "disable", "--now", "dedupd"]],
    )


def for_launchd(home: str, user: int, arguments: list[str]) -> Service:
    import plistlib

    path = os.path.join(home, "Library", "LaunchAgents", "dedupd.plist")
    agent = {
        "Label": "dedupd",
        "ProgramArguments": [sys.executable, *_DEDUPD, *arguments],
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "ProcessType": "Background",
        "StandardErrorPath": os.path.join(home, "Library", "Logs", "dedupd.log"),
    }
    start, stop = ([["launchctl", verb, f"gui/{user}", path]] for verb in ("bootstrap", "bootout"))
    return Service("launchd", path, plistlib.dumps(agent), start, stop)


def for_task_scheduler(folder: str, user: str, arguments: list[str]) -> Service:
    from html import escape

    path, task = os.path.join(folder, "task.xml"), ["/TN", f"dedupd-{user.rpartition('-')[2]}"]
    without_window = os.path.join(os.path.dirname(sys.executable), "pythonw.exe")
    line = subprocess.list2cmdline([*_DEDUPD, *arguments])
    content = _TASK.format(user=user, program=escape(without_window), arguments=escape(line))
    return Service(
        "the Task Scheduler",
        path,
        content.encode("utf-16"),
        [["schtasks", "/Create", *task, "/XML", path, "/F"], ["schtasks", "/Run", *task]],
        [["schtasks", "/End", *task], ["schtasks", "/Delete", *task, "/F"]],
    )
