"""One worker process, as the supervisor starts it: `python -m phasescope_worker ID QUEUE`."""

import gc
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
    # Collecting garbage takes a quarter of the time of the imports, and finds nothing.
    gc.disable()
    from phasescope_worker.app import prepare

    celery_worker = prepare(worker, queue)
    gc.freeze()
    gc.enable()
    celery_worker.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
