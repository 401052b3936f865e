"""One worker process, as the supervisor starts it: `python -m phasescope_worker ID QUEUE`."""

import os
import signal
import sys
import threading


def _end_with_supervisor() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def main(worker: str, queue: str) -> None:
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    # Clicks come before quick jobs, and quick jobs before long ones.
    os.nice(12 if queue in ("train", "search") else 4)

    from phasescope_worker.app import consume

    consume(worker, queue)


if __name__ == "__main__":
    main(*sys.argv[1:])
