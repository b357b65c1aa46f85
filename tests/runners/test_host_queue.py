from datetime import timedelta

from monitor.runners.host_queue import HostQueue

NO_DELAY = timedelta()


def filled(total_limit, host_limit, **counts):
    queue = HostQueue(total_limit, host_limit)
    for place, (host, count) in enumerate(counts.items()):
        for number in range(count):
            queue.add(place * 10_000 + number, host)
    return queue


def test_a_big_host_starves_no_other(clock):
    assert filled(4, 4, big=5000, small=2).take(clock.now(), lambda _: NO_DELAY) == [
        0,
        10_000,
        1,
        10_001,
    ]


def test_a_slow_host_leaves_room_for_the_rest(clock):
    queue = filled(4, 2, slow=10)
    assert queue.take(clock.now(), lambda _: NO_DELAY) == [0, 1]
    queue.add(0, "slow")
    queue.add(99, "fast")
    assert queue.take(clock.now(), lambda _: NO_DELAY) == [99]
    queue.done(0)
    assert queue.take(clock.now(), lambda _: NO_DELAY) == [2]


def test_each_host_waits_out_its_own_delay(clock):
    queue, delay = filled(9, 9, one=2, two=1), timedelta(seconds=5)
    assert queue.take(clock.now(), lambda _: delay) == [0, 10_000]
    assert queue.next_turn() == clock.now() + delay
    clock.advance(seconds=4)
    assert queue.take(clock.now(), lambda _: delay) == []
    clock.advance(seconds=1)
    assert queue.take(clock.now(), lambda _: delay) == [1]
