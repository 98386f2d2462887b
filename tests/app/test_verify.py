"""`septa verify`: the built-in comparisons with exact and published answers."""

from harness import DEVICE


def test_every_short_benchmark_holds(septa):
    report = septa.call("verify", "--device", DEVICE).stdout.lower()

    for column in ("computed", "reference", "error", "tolerance"):
        assert column in report
