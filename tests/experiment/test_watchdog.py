"""What a fit's time covers."""

import time

from boostseq.experiment.jobs.watchdog import Watchdog


def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


def test_only_the_fit_is_limited_and_waiting_is_not_cpu_time():
    def work():
        seconds = {}
        with watchdog.timed("fit", seconds, 0.25):
            time.sleep(0.05)
        with watchdog.timed("predict", seconds, 0.25):
            burn(0.4)
        watchdog.send(seconds)

    watchdog = Watchdog()
    seconds, status, timed_out = watchdog.run(work, has_limit=True)
    assert (status, timed_out) == (0, False)
    assert seconds["fit"] < 0.04
    assert seconds["predict"] >= 0.4
