"""Recordings of the scheduler's tracepoints, written by hand. Times are in milliseconds."""

from recordings import PID, Recording

MS = 10**6
START = 1000 * MS
A, B = PID + 1, PID + 2
NAMES = {0: b"swapper", A: b"alpha", B: b"beta"}


class Scheduler(Recording):
    def __init__(self) -> None:
        super().__init__(events=[])
        ends = dict(prev_comm="16s", prev_pid="i", prev_prio="i", prev_state="q")
        ends |= dict(next_comm="16s", next_pid="i", next_prio="i")
        self.switches = self.add_tracepoint("sched:sched_switch", '""', **ends)
        self.wakes = self.add_tracepoint("sched:sched_waking", '""', comm="16s", pid="i")
        self.runs = self.add_tracepoint("sched:sched_stat_runtime", '""', pid="i", runtime="Q")
        self.at = self.map_landmarks()
        for tid in (A, B):
            self.name(NAMES[tid].decode(), tid)

    def hit(self, event: int, time: int, tid: int, function: str, *values: object) -> None:
        stack = self.at[function], self.at["main"] + 1
        self.sample(START + time * MS, *stack, tid=tid, cpu=0, event=event, values=values)

    def hand_over(self, time: int, old: int, state: str, new: int) -> None:
        values = NAMES[old], old, 120, "RS".index(state), NAMES[new], new, 120
        self.hit(self.switches, time, old, "on_big", *values)

    def wake(self, time: int, waker: int, woken: int) -> None:
        self.hit(self.wakes, time, waker, "on_little", NAMES[woken], woken)

    def account(self, time: int, tid: int, runtime: int) -> None:
        self.hit(self.runs, time, tid, "on_both", tid, runtime * MS)


def two_taking_turns() -> Scheduler:
    """On one CPU, which is idle from 40 to 50 and after 60.

    alpha   runs 0-10, sleeps 10-25, is runnable 25-30, runs 30-34, is runnable 34-50, runs 50-60
    beta    runs 10-30, is runnable 30-34, runs 34-40, and sleeps
    """
    events = Scheduler()
    events.hand_over(0, 0, "R", A)
    events.hand_over(10, A, "S", B)
    events.wake(25, B, A)
    events.hand_over(30, B, "R", A)
    events.hand_over(34, A, "R", B)
    events.hand_over(40, B, "S", 0)
    events.hand_over(50, 0, "R", A)
    events.hand_over(60, A, "S", 0)
    return events
