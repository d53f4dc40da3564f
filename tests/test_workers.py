import os
from contextlib import closing
from typing import NamedTuple

import pytest

from rebotica.batch.notes import Failure
from rebotica.batch.workers import in_order, start_workers

pytestmark = pytest.mark.slow
MAIN_PROCESS = os.getpid()


class Item(NamedTuple):
    origin: str


def whose(items):
    if any(item.origin == "deadly" for item in items):
        assert os.getpid() != MAIN_PROCESS
        os._exit(9)
    return [(item.origin, os.getpid()) for item in items]


def outcomes_of(names, count, is_heavy=lambda item: False):
    with closing(start_workers(whose, count, None, is_heavy)) as workers:
        return [outcome for _, (outcome,) in in_order(workers, ((name, [Item(name)]) for name in names))]


@pytest.mark.parametrize("count", [2, 3])
def test_the_main_process_is_one_of_the_workers(count):
    names = list(map(str, range(40)))
    done, processes = zip(*outcomes_of(names, count), strict=True)
    assert list(done) == names
    assert MAIN_PROCESS in processes and 1 < len(set(processes)) <= count


def test_a_heavy_item_cannot_end_the_run():
    names = ["a", "b", "c", "deadly", "d", "e"]
    outcomes = outcomes_of(names, 2, lambda item: item.origin == "deadly")
    assert "deadly: workers died" in outcomes.pop(3).message
    assert [name for name, _ in outcomes] == ["a", "b", "c", "d", "e"]


def test_work_that_killed_a_worker_is_not_tried_in_the_main_process():
    first, *others = outcomes_of(["deadly", *"abcdefghijklmnop"], 2)
    assert isinstance(first, Failure) and [name for name, _ in others] == [*"abcdefghijklmnop"]
    assert others[-1][1] != MAIN_PROCESS
