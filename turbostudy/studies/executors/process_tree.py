"""Ending a worker together with all that it has started."""

import ctypes
import os
import sys
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, stay the ancestor of processes that detach themselves, so that they can still be found."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def has_children() -> bool:
    """Whether any child of this process is alive. Dead ones are reaped."""
    if os.name != "posix":
        return bool(psutil.Process().children())
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def kill_tree(leader: int, patience: float = 0.0) -> None:
    """Kill a worker, unless it is the caller, with its descendants and the rest of the session that it leads.

    With `patience`, they are first asked to end, which lets MPI launchers stop their ranks and free licences.
    """
    members = _members(leader)
    if patience:
        for process in members:
            with suppress(psutil.Error):
                process.terminate()
        psutil.wait_procs(members, patience)
    for _ in range(20):  # some may fork meanwhile
        for process in members:
            with suppress(psutil.Error):
                process.kill()
        if not (members := _members(leader)):
            return


def _members(leader: int) -> list[psutil.Process]:
    roots = [leader]
    if os.name == "posix":
        for pid in psutil.pids():
            with suppress(OSError):
                roots += [pid] if pid != leader and os.getsid(pid) == leader else []
    found: dict[int, psutil.Process] = {}
    for pid in roots:
        with suppress(psutil.Error):
            if pid not in found:
                root = psutil.Process(pid)
                found |= {each.pid: each for each in (root, *root.children(recursive=True))}
    return [each for each in found.values() if each.pid != os.getpid() and is_alive(each)]


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
