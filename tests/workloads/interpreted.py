"""Python programs whose profiles are known. Usage: interpreted.py CASE [SECONDS]"""

import os
import queue
import sys
import threading
import time
from collections.abc import Callable

SECONDS = float(sys.argv[2]) if sys.argv[2:] else 0.4
LARGE, SMALL = 7**1500, 3**1100


def repeat(step: Callable[[], object], seconds: float = SECONDS) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        step()


def work(rounds: int) -> None:
    for _ in range(rounds):
        LARGE * SMALL  # the hot line


def heavy() -> None:
    work(30)


def light() -> None:
    work(10)


def serve() -> None:
    heavy()
    min([0], key=lambda _: light() or 0)  # type: ignore[func-returns-value]


def split() -> None:
    repeat(serve)


def multiply() -> int:
    return LARGE * SMALL


def divide() -> int:
    return LARGE // SMALL


def both() -> None:
    for _ in range(100):
        multiply()
        divide()


def alternate() -> None:
    repeat(both)


def in_parallel(*jobs: Callable[[], None]) -> None:
    started = [threading.Thread(target=job) for job in jobs]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def threads() -> None:
    in_parallel(lambda: repeat(heavy), lambda: repeat(light))


def forks() -> None:
    """Parent and child compile different functions, which are likely to get the same addresses."""
    child = os.fork()
    for name in ("first", "second"):
        name += "_in_parent" if child else "_in_child"
        names = {"heavy": heavy}
        exec(f"def {name}(): heavy()", names)
        repeat(names.pop(name), SECONDS / 4)
    if child:
        os.wait()


def größe_函数() -> None:
    repeat(heavy)


def descend(depth: int = 600) -> None:
    descend(depth - 1) if depth else repeat(heavy)


def nap() -> None:
    time.sleep(SECONDS)


def take(items: "queue.Queue[int]") -> None:
    items.get()


def waits() -> None:
    threads()
    nap()


def hang() -> None:
    threading.Thread(target=take, args=[queue.Queue()], daemon=True).start()
    print("ready", flush=True)
    nap()


def ready_then_split() -> None:
    print("ready", flush=True)
    split()


globals()[sys.argv[1]]()
