import time

import torch

from phasescope.vae.threads import on_free_cores, restoring_threads


def test_threads_that_get_no_core_are_dropped_and_come_back():
    def starved():
        for done in range(3):
            time.sleep(0.2)
            yield done

    with restoring_threads():
        torch.set_num_threads(3)
        with restoring_threads():
            assert list(on_free_cores(starved())) == [0, 1, 2]
            assert torch.get_num_threads() == 1
        assert torch.get_num_threads() == 3
