import os
from itertools import count, islice

from longtail.parallel import ordered_map


def square_and_process(number):
    return number * number, os.getpid()


def test_an_endless_stream_is_mapped_in_order_by_other_processes():
    squares, processes = zip(
        *islice(ordered_map(square_and_process, count(), 2, 7), 500), strict=True
    )
    assert list(squares) == [n * n for n in range(500)]
    assert os.getpid() not in processes
    assert list(ordered_map(abs, range(-20, 0), 2, 3)) == list(range(20, 0, -1))
