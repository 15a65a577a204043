import math
import threading
import time

import numpy as np
import pytest
from scipy import stats

from glassmine import GlassmineError
from glassmine.base import tails, words
from glassmine.base.files import replacing, write_files
from glassmine.base.notices import collected, note, silenced
from glassmine.base.threads import checkpoint, deadline, paced_map, parallel_map, thread_count, threads


def test_tails_match_r_where_a_float_underflows():
    np.testing.assert_allclose(tails.log_chi_square_tail([2000, 5000], [1, 3]), [-1004.026742, -2495.966995])
    np.testing.assert_allclose(tails.log_f_tail(3000, [2, 5], 10000), [-2350.018146, -4569.728], rtol=1e-7)


def test_tails_match_scipy_elsewhere():
    values = np.array([0, 0.5, 4, 90, 1350])
    np.testing.assert_allclose(tails.log_chi_square_tail(values, 3), stats.chi2.logsf(values, 3))
    np.testing.assert_allclose(tails.log_f_tail(values, 3, 40), stats.f.logsf(values, 3, 40))


@pytest.mark.parametrize(
    ("log10_p", "text"), [(0, "1"), (-1.30103, "0.05"), (-4.0001, "1.0e-4"), (-1057.28, "5.2e-1058")]
)
def test_a_p_value_is_never_printed_as_zero(log10_p, text):
    assert words.p_value(log10_p * math.log(10)) == text


def test_a_failed_write_leaves_earlier_files_intact(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "file").write_text("")
    with pytest.raises(GlassmineError, match="Cannot write"):
        write_files({tmp_path / "a": "new", tmp_path / "file" / "b": "new"})
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert (tmp_path / "a").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "file"]


def test_a_replaced_file_stays_private(tmp_path):
    (tmp_path / "a").touch(mode=0o600)
    write_files({tmp_path / "a": "new"})
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_jobs_share_the_threads_and_the_last_inherits_them():
    together = threading.Barrier(3, timeout=60)

    def job(number):
        first = thread_count()
        together.wait()
        while number == 0 and thread_count() < 3:
            time.sleep(0.001)
            checkpoint()
        return first, thread_count()

    with threads(3), deadline(time.monotonic() + 60):
        counts = parallel_map(job, range(3))
        assert [first for first, _ in counts] == [1, 1, 1] and counts[0][1] == thread_count() == 3


def test_an_error_in_one_thread_ends_the_others():
    started = threading.Event()

    def job(number):
        if number == 0:
            started.wait()
            raise ZeroDivisionError
        started.set()
        while True:
            checkpoint()

    with threads(2), pytest.raises(ZeroDivisionError):
        parallel_map(job, range(2))


def test_a_deadline_reaches_the_threads():
    with threads(2), deadline(time.monotonic() - 1), pytest.raises(TimeoutError):
        parallel_map(abs, range(4))


def test_notices_are_printed_once_and_can_be_silenced(caplog):
    with collected() as heard:
        note("one")
        note("one")
        with silenced():
            note("two")
    assert [notice.text for notice in heard] == ["one"]
    assert caplog.messages == ["Note: one"]


@pytest.mark.parametrize("count", [0, 3, 40])
def test_paced_jobs_keep_their_order(count):
    with threads(2):
        assert paced_map(str, range(count)) == list(map(str, range(count)))


def test_jobs_that_run_two_at_once_share_the_threads():
    pair = threading.Barrier(2, timeout=60)
    with threads(6):
        assert parallel_map(lambda _: (thread_count(), pair.wait())[0], range(6), at_once=2) == [3] * 6
