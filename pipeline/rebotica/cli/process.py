"""Settings of the whole process. They are for our own commands, and never for a program that imports rebotica."""

import atexit
import gc
import os
import sys

_OBJECTS_OF_A_START = 200_000
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_SECONDS_BETWEEN_THREADS = 0.001


def tune_process(trains: bool) -> None:
    gc.set_threshold(_OBJECTS_OF_A_START)
    gc.callbacks.append(_spare_the_start)
    atexit.register(gc.freeze)
    # Threads carry groups to and from the workers, who would wait for them while this process annotates.
    sys.setswitchinterval(_SECONDS_BETWEEN_THREADS)
    # Finding pydantic's plugins reads every installed package's metadata, and a plugin sees all that is validated.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    if not trains:  # each core has a process already, and numpy's own threads would only spin beside it
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _spare_the_start(phase: str, about: object) -> None:
    """The modules and the model never become garbage, so only the first collection need go through them."""
    if phase == "stop":
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.callbacks.remove(_spare_the_start)
