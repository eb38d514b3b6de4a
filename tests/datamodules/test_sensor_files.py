"""Sensor files as phones and loggers write them give the signals of a clean file, or name their fault."""

import logging
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files import matlab
from actionbench.datamodules.imu.reader import ImuReader
from actionbench.datamodules.imu.units import GRAVITY
from tests.datamodules.test_skeletons import listed
from tests.datamodules.test_wearables import STATED, recording

READER = ImuReader(("sensor",), 50, "m/s2", "rad/s")
TIMES = np.arange(200) / 50
KEPT = (TIMES < 1) | (TIMES >= 2.5)
DEGREES = 180 / np.pi


@pytest.fixture
def opened(tmp_path):
    def open_file(content, reader=READER, name="a.csv"):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return reader.open(tmp_path / name)

    return open_file


def assert_clean(signals, kept=True, tolerance=1e-5):
    expected = recording(TIMES).drop(columns="time").to_numpy(copy=True)
    expected[~np.broadcast_to(kept, len(TIMES))] = np.nan
    np.testing.assert_allclose(np.c_[signals.acceleration[:, 0], signals.rotation[:, 0]], expected, atol=tolerance)


def dates(start, spelling):
    return (pd.Timestamp(start) + pd.to_timedelta(20 * np.arange(200), "ms")).strftime(spelling)


CLOCKS = {
    "Time (s)": TIMES + 7,
    "time_ms": 20 * np.arange(200),
    "seconds_elapsed": TIMES,
    "Timestamp [µs]": (20_000 * np.arange(200) - 700_000) % 2**32,
    "micros": (20_000 * np.arange(200) - 700_000) % 2**32 - 2**31,
    "millis": (20 * np.arange(200) - 300) % 2**16,
    "SampleTimeFine": 20_000 * np.arange(200) + 10**9,
    "sensorTimeNanos": 20_000_000 * np.arange(200),
    "Zeit": TIMES,
    "czas": TIMES,
    "PacketCounter": (np.arange(200) - 20) % 2**16,
    "timestamp": dates("2024-03-01 23:59:59.5", "%Y-%m-%dT%H:%M:%S.%f+01:00"),
    "when": dates("2024-03-01 23:59:59.5", "%d/%m/%Y %H:%M:%S.%f"),
    "time": dates("2024-03-01 12:59:59.5", "%I:%M:%S.%f %p"),
}


@pytest.mark.parametrize("name", CLOCKS)
def test_a_clock_of_any_name_shows_the_gap(opened, name):
    table = recording(TIMES).drop(columns="time").assign(date="2024-03-01", label="run", **{name: CLOCKS[name]})
    assert_clean(opened(table[KEPT]), KEPT)


def test_intervals_add_up_to_a_clock(opened):
    table = recording(TIMES)[KEPT]
    assert_clean(
        opened(table.drop(columns="time").assign(dt_ms=1000 * np.diff(table["time"], prepend=-0.02)).round(9)), KEPT
    )


@pytest.mark.parametrize("name", ["temp", "Distance (m)", "gyroYaw"])
def test_a_rising_measurement_is_no_clock(opened, name):
    assert_clean(opened(recording(TIMES).drop(columns="time").assign(**{name: 20 + TIMES**2})))


def test_the_finest_clock_is_used(opened):
    assert_clean(opened(recording(TIMES).assign(time=TIMES // 1, uptime_ms=1000 * TIMES, timestamp=1e9 * TIMES)))


def test_averaging_a_fast_recording_does_not_close_its_gap(opened):
    times = np.arange(2000) / 500
    signals = opened(recording(times[(times < 1) | (times >= 1.7)]))
    assert np.flatnonzero(~signals.is_present).tolist() == list(range(50, 85))


@pytest.mark.parametrize(("size", "first"), [(2, 0), (3, 0), (5, 0), (50, 0), (50, 37)])
def test_readings_that_share_a_stamp_are_spread(opened, size, first):
    assert_clean(opened(recording(TIMES).assign(time=(np.arange(200) + first) // size * size / 50)))


@pytest.mark.parametrize("clock", [{"time": np.arange(200) // 5 / 10}, {"packet": np.arange(200) // 5}])
def test_packets_are_not_spread_into_a_gap(opened, clock):
    signals = opened(recording(TIMES).drop(columns="time").assign(**clock)[KEPT])
    assert_clean(signals, KEPT)


def test_sensors_with_separate_rows_keep_their_shared_stamps(opened):
    table = recording(TIMES)
    parts = table[["time", "ax", "ay", "az"]].assign(sensor="a"), table[["time", "gx", "gy", "gz"]].assign(sensor="g")
    assert_clean(opened(pd.concat(parts).sort_values("time")))


@pytest.mark.parametrize(
    ("acceleration", "rotation", "scales"),
    [
        ("Accelerometer {} (g)", "Gyroscope {} (deg/s)", (1 / GRAVITY, DEGREES)),
        ("Acceleration {} (m/s²)", "Angular velocity {}(°/s)", (1, DEGREES)),
        ("A_{} [mg]", "G_{} [mdps]", (1000 / GRAVITY, 1000 * DEGREES)),
        ("acc_{}_g", "gyro_{}_dps", (1 / GRAVITY, DEGREES)),
        ("{}_accel", "{}-axis (deg/s)", (1, DEGREES)),
        ("accelerometerAcceleration{}(G)", "gyroRotation{}(rad/s)", (1 / GRAVITY, 1)),
    ],
)
def test_a_header_gives_names_and_units(opened, acceleration, rotation, scales):
    table = recording(TIMES) * [1, *np.repeat(scales, 3)]
    table.columns = ["time", *(name.format(axis) for name in (acceleration, rotation) for axis in "XYZ")]
    assert_clean(opened(table.iloc[:, ::-1]))


def test_units_may_have_a_line_and_spaces_may_separate(opened):
    rows = (recording(TIMES) * [1000, *[1 / GRAVITY] * 3, 1, 1, 1]).to_csv(index=False, header=False, sep=" ")
    assert_clean(opened("time ax ay az gx gy gz\nms g g g rad/s rad/s rad/s\n" + rows, name="a.txt"))


def test_a_repeated_header_is_skipped(opened):
    table = recording(TIMES).rename(columns={"time": "czas", "ax": "Acc X"})
    assert_clean(opened(table[:90].to_csv(index=False) + table[90:].to_csv(index=False)))


@pytest.mark.parametrize("tail", [b"4", b"4.0,1.25,-", b"4.0,1,0,9,1,1,", b"4.0,1.2" + b"\xff" * 40, b"4.0,1\0\0\0"])
def test_late_rows_and_a_torn_last_line_are_repaired_and_counted(opened, tail):
    table = recording(TIMES).iloc[[*range(20), 21, 20, *range(22, 200)]]
    signals = opened(table.to_csv(index=False).encode() + tail)
    assert_clean(signals)
    counts = [READER.summaries[0].compute(part).item()[2:] for part in (signals, signals[:100], signals[100:])]
    assert counts == [(1, 1), (1, 0), (0, 1)]


def test_a_whole_last_line_needs_no_line_end(opened):
    assert_clean(opened(recording(TIMES).to_csv(index=False).rstrip()))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.rename(columns={"time": "time_ms"}), "Check the unit in 'time_ms'"),
        (lambda t: t.rename(columns={f"a{axis}": f"a{axis} (g)" for axis in "xyz"}), "Check the header's units"),
        (lambda t: t.rename(columns={"ax": "ax (LSB)"}), r"the unit of 'ax \(LSB\)'"),
        (lambda t: t.assign(acc_x=0), "'ax' and 'acc_x' name the same reading"),
        (lambda t: t.drop(columns="time").assign(czas=TIMES / 2), "'czas' rises like a clock"),
        (lambda t: t.drop(columns="time").assign(arm_time=TIMES, leg_time=2 * TIMES), "clocks .* disagree"),
        (lambda t: pd.concat([t[:20], t[:20]]), "line 22 is missing, or earlier"),
        (lambda t: pd.concat([t, t]).sort_values("time").assign(device=[1, 2] * 200), "mixes several sensors"),
        (lambda t: t.drop(columns=["gx", "gy", "gz"]), "no columns gx, gy and gz"),
    ],
)
def test_what_is_ambiguous_or_contradicts_itself_is_refused(opened, change, cause):
    with pytest.raises(InputError, match=rf"a\.csv.*{cause}"):
        opened(change(recording(TIMES)))


def test_a_reader_without_a_gyroscope_never_sees_rotation(opened, tmp_path):
    alone = recording(TIMES)[["time", "az", "ay", "ax"]].rename(columns=lambda name: name.removeprefix("a"))
    alone.to_csv(tmp_path / "alone.csv", index=False)
    reader = READER.suited_to([Source(tmp_path / "alone.csv")])
    for signals in (opened(alone, reader), opened(recording(TIMES), reader)):
        assert np.allclose(signals.acceleration[:, 0, 0], np.sin(TIMES)) and not signals.rotation.any()
    assert READER.suited_to([Source(tmp_path / "alone.csv"), Source(tmp_path / "a.csv")]) == READER
    with pytest.raises(InputError, match="not an accelerometer's"):
        opened(alone, reader, "Gyroscope.csv")


def test_no_recording_or_row_is_left_out_without_a_word(tmp_path, caplog):
    (tmp_path / "run").mkdir()
    for name, count in {"a.csv": 100, "b.txt": 100, "c.TXT": 100, "d.log": 100, "short.csv": 20}.items():
        recording(TIMES[:count]).to_csv(tmp_path / "run" / name, index=False)
    recording(TIMES).to_csv(tmp_path / "run/headless.txt", index=False, header=False)
    (tmp_path / "run/README.txt").write_text("time,ax,ay,az,gx,gy,gz\n0,0,0,9.8,0,0,0\n")
    (tmp_path / "notes.txt").write_text("Recorded on 3 May 2024\nat 50 Hz.\n")
    (tmp_path / "run/e.xlsx").touch()
    with caplog.at_level(logging.WARNING):
        ids = listed(tmp_path, *STATED, "dataset.window=2").catalog.ids
    assert ids == ["run/a.csv@0", "run/b.txt@0", "run/c.TXT@0", "run/d.log@0", "run/headless.txt"]
    assert all(words in caplog.text for words in ("1 of 6 in run", "run/short.csv", "e.xlsx"))


def test_dsads_is_known_by_its_45_numbers(opened):
    values = np.random.default_rng(0).normal(5, 0.1, (10, 45)).round(4)
    reader = ImuReader(("left_leg",), 25, "m/s2", "rad/s")
    signals = opened(pd.DataFrame(values).to_csv(index=False, header=False), reader, "any.txt")
    assert np.array_equal(signals.rotation[:, 0], values[:, 39:42])


def test_oversized_recordings_are_refused_before_they_take_memory(opened, tmp_path):
    rows = matlab.MOST_NUMBERS // 6 + 1
    savemat(tmp_path / "b.mat", {"d_iner": np.zeros((rows, 6), np.int8)}, do_compression=True)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"a\.csv: its times span 990,000 s, and the limit"):
            opened(recording(TIMES).assign(time=[*TIMES[:-1], 990_000]))
        with pytest.raises(InputError, match=r"b\.mat.*the limit"):
            READER.open(tmp_path / "b.mat")
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()


def test_a_stride_without_a_window_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"dataset\.stride .* needs dataset\.window"):
        listed(tmp_path, *STATED, "dataset.stride=1")


def test_a_typeset_minus_sign_is_read(opened):
    assert_clean(opened(recording(TIMES).to_csv(index=False).replace(",-", ",\N{MINUS SIGN}")))
