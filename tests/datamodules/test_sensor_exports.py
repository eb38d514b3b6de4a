"""Loggers' exports need no settings, and the files of one take are one recording."""

import re

import numpy as np
import pandas as pd
import pytest

from actionbench.bench.data.dataset import read_dataset
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.imu.reader import ImuReader
from actionbench.datamodules.imu.units import GRAVITY
from tests import sensors
from tests.datamodules.test_skeletons import listed
from tests.sensors import FORMS, axes, motion, save

TIMES = np.arange(100) / 50
VALUES = motion(TIMES)
READER = ImuReader(("sensor",), 50)
SI = "dataset.acceleration_unit=m/s2", "dataset.rotation_unit=rad/s"
BARE = axes("a{}", "g{}")


def stacked(signals, sensor=0):
    return np.c_[signals.acceleration[:, sensor], signals.rotation[:, sensor]]


def only_sample(root, *overrides):
    dataset = listed(root, "dataset=imu", *overrides)
    [(_, signals)] = dataset.readers["imu"].read(dataset.catalog.sources("imu"), [None])
    assert len(dataset.catalog) == 1
    if isinstance(signals, InputError):
        raise signals
    return signals[0]


def advised(error):
    return re.findall(r"dataset\.\w+=[\w/]+", str(error.value))


@pytest.mark.parametrize("form", FORMS)
def test_an_export_gives_its_signals_without_any_setting(tmp_path, form):
    FORMS[form](tmp_path / "walk/take", TIMES, VALUES)
    signals = only_sample(tmp_path)
    assert signals.rate == 50
    np.testing.assert_allclose(stacked(signals), VALUES, atol=1e-5)


@pytest.mark.parametrize("form", ["stated_rate", "xsens_dot"])
def test_the_rate_setting_resamples_a_file_that_tells_its_own(tmp_path, form):
    FORMS[form](tmp_path / "walk/take", TIMES, VALUES)
    np.testing.assert_allclose(stacked(only_sample(tmp_path, "dataset.rate=100"))[::2], VALUES, atol=1e-5)


@pytest.mark.parametrize(
    ("times", "rate"),
    [
        ((np.arange(300) / 60).round(3), 60),
        (np.arange(50) / 12.5, 12.5),
        (np.delete(np.arange(400), np.r_[10:400:17, 200:300]) / 100, 100),
        (np.arange(600) // 3 * 0.06 + np.arange(600) % 3 / 1000, 50),
        ((np.arange(400) + 30) // 40, 40),
    ],
    ids=["milliseconds", "slow", "lost rows", "bursts", "whole seconds"],
)
def test_the_rate_is_that_of_the_clock(tmp_path, times, rate):
    sensors.plain(tmp_path / "walk/take", times, motion(times))
    assert listed(tmp_path, "dataset=imu").readers["imu"].rate == rate


def test_what_no_file_tells_is_asked_for_at_once(tmp_path):
    save(tmp_path / "walk/take.csv", {"packet": range(100)}, BARE, VALUES)
    with pytest.raises(InputError) as error:
        listed(tmp_path, "dataset=imu")
    rate, acceleration, _, rotation, _ = advised(error)
    np.testing.assert_allclose(stacked(only_sample(tmp_path, rate, acceleration, rotation)), VALUES)


def test_a_file_does_not_borrow_what_the_others_tell(tmp_path):
    for name in "abc":
        sensors.plain(tmp_path / "walk" / name, TIMES, VALUES)
    save(tmp_path / "walk/no_unit.csv", {"time": TIMES}, BARE, VALUES)
    save(tmp_path / "walk/no_clock.csv", {}, axes("a{} (m/s2)", "g{} (rad/s)"), VALUES)
    broken = read_dataset(listed(tmp_path, "dataset=imu"), []).broken
    assert broken.keys() == {"walk/no_unit.csv", "walk/no_clock.csv"}
    assert "dataset.rate=" in broken["walk/no_clock.csv"] and SI[0] in broken["walk/no_unit.csv"]


@pytest.mark.parametrize(("setting", "stated"), [(SI[0], "g"), (SI[1], "deg/s"), ("dataset.time_unit=ms", "us")])
def test_a_unit_that_contradicts_the_files_is_refused_unless_one_needs_it(tmp_path, setting, stated):
    sensors.x_imu3(tmp_path / "walk/take", TIMES, VALUES)
    with pytest.raises(InputError, match=rf"{setting} contradicts .*Inertial\.csv, whose header says {stated}\."):
        listed(tmp_path, "dataset=imu", setting)
    save(tmp_path / "walk/bare.csv", {"time": 1000 * TIMES}, BARE, VALUES)
    dataset = listed(tmp_path, "dataset=imu", *SI, "dataset.time_unit=ms")
    for source in dataset.catalog.sources("imu"):
        np.testing.assert_allclose(stacked(dataset.readers["imu"].open(source.path)), VALUES, atol=1e-9)


@pytest.mark.parametrize("scales", [(1000, 1, 1), (1, 1 / GRAVITY, 1), (1, 1, 180 / np.pi)])
def test_values_that_cannot_be_in_their_unit_name_the_one_that_fits(tmp_path, scales):
    values = motion(TIMES, strength=3)
    save(tmp_path / "walk/take.csv", {"time": scales[0] * TIMES}, BARE, values * np.repeat(scales[1:], 3))
    with pytest.raises(InputError) as error:
        only_sample(tmp_path, *SI)
    np.testing.assert_allclose(stacked(only_sample(tmp_path, *SI, *advised(error))), values, atol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_files_with_their_own_rates_and_starts_are_joined_by_the_date(tmp_path, seed):
    rng = np.random.default_rng(seed)
    turning = np.arange(rng.integers(-90, 0), rng.integers(200, 300)) / 100 + rng.integers(10) / 1000
    path = sensors.metamotion(tmp_path / "take", TIMES, VALUES, (turning, motion(turning)))
    np.testing.assert_allclose(stacked(READER.open(path)), VALUES, atol=0.04)


def test_a_sample_is_what_all_its_files_cover_and_segments_keep_their_times(tmp_path):
    times = np.arange(300) / 50
    path = sensors.metamotion(tmp_path / "walk/take", times, motion(times), (times[50:], motion(times[50:])))
    np.testing.assert_allclose(stacked(only_sample(tmp_path)), motion(times[50:]), atol=1e-5)
    (tmp_path / "manifest.csv").write_text(f"path,label,start,end\nwalk/{path.name},walk,2,3\n")
    np.testing.assert_allclose(stacked(only_sample(tmp_path)), motion(times[100:150]), atol=1e-5)


@pytest.mark.parametrize(
    "names",
    [
        ("take_left_arm", "take_arm"),
        ("LeftArm/take", "Arm/take"),
        ("left arm_D422CD0038A1_20240501_235959", "arm_D422CD0038B7_20240502_000001"),
    ],
)
def test_each_body_worn_sensor_may_have_its_own_file(tmp_path, names):
    # The second starts earlier, and their shared clock overflows in between.
    earlier = np.arange(-10, 100) / 50
    sensors.xsens_dot(tmp_path / "walk" / names[0], TIMES, VALUES, start=100_000)
    other = sensors.xsens_dot(tmp_path / "walk" / names[1], earlier, motion(earlier, 1), start=100_000)
    signals = only_sample(tmp_path, "dataset.sensors=[left_arm,arm]")
    np.testing.assert_allclose(np.c_[stacked(signals), stacked(signals, 1)], np.c_[VALUES, motion(TIMES, 1)], atol=1e-5)
    other.unlink()
    with pytest.raises(InputError, match="no columns ax, ay and az for arm"):
        only_sample(tmp_path, "dataset.sensors=[left_arm,arm]")


def test_sensors_that_share_no_clock_are_joined_only_when_asked(tmp_path, caplog):
    sensors.xsens_dot(tmp_path / "walk/take_arm", TIMES, VALUES, start=0)
    sensors.xsens_dot(tmp_path / "walk/take_leg", TIMES, motion(TIMES, 1), start=9_000_000)
    assert len(listed(tmp_path, "dataset=imu").catalog) == 2 and "dataset.sensors=[arm,leg]" in caplog.text
    with pytest.raises(InputError, match=r"take_leg\.csv covers less than half") as error:
        only_sample(tmp_path, "dataset.sensors=[arm,leg]")
    signals = only_sample(tmp_path, "dataset.sensors=[arm,leg]", *advised(error))
    np.testing.assert_allclose(stacked(signals, 1), motion(TIMES, 1), atol=1e-9)


def test_whole_recordings_with_like_names_stay_apart_and_stray_files_are_named(tmp_path):
    whole = ["jog", "light_jog", "jog_imu", "run_acc", "run_gyro", "light_run"]
    for name in whole:
        sensors.plain(tmp_path / "walk" / name, TIMES, VALUES)
    sensors.two_files(tmp_path / "walk/lost", TIMES, VALUES).unlink()
    sensors.two_files(tmp_path / "walk/empty", TIMES, VALUES)
    (tmp_path / "walk/empty_gyro.csv").write_text("")
    dataset = read_dataset(listed(tmp_path, "dataset=imu"), [])
    assert dataset.catalog.ids == sorted(f"walk/{name}.csv" for name in whole)
    assert dataset.broken.keys() == {"walk/lost_gyro.csv", "walk/empty_acc.csv"}
    assert re.search(r"empty_gyro\.csv.*The file is empty", dataset.broken["walk/empty_acc.csv"])


def test_a_damaged_gyroscope_file_is_not_taken_for_the_lack_of_one(tmp_path):
    sensors.two_files(tmp_path / "walk/take", TIMES, VALUES)
    save(tmp_path / "walk/take_gyro.csv", {"time": TIMES}, ["gx", "gy"], VALUES[:, 3:5])
    with pytest.raises(InputError, match=r"take_gyro\.csv: no header"):
        only_sample(tmp_path)


def test_carriage_returns_alone_may_end_lines(tmp_path):
    path = sensors.xsens_dot(tmp_path / "take", TIMES, VALUES)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))
    np.testing.assert_allclose(stacked(READER.open(path)), VALUES, atol=1e-9)


def test_a_manifest_names_a_recording_by_its_folder_or_by_any_of_its_files(tmp_path):
    sensors.phyphox(tmp_path / "a", TIMES, VALUES)
    for name in "bc":
        sensors.two_files(tmp_path / name, TIMES, VALUES)
    FORMS["android"](tmp_path / "d", TIMES, VALUES)
    sensors.wrist_motion(tmp_path / "d", TIMES, VALUES)
    rows = "path,label\nd/Accelerometer.csv,run\nd/WristMotion.csv,run\n"
    rows += "a,walk\nb_gyro.csv,walk\nc_acc.csv,run\nc_gyro.csv,"
    (tmp_path / "manifest.csv").write_text(rows + "run\n")
    found = [source.path.name for source in listed(tmp_path, "dataset=imu").catalog.sources("imu")]
    assert found == ["Accelerometer.csv", "b_acc.csv", "c_acc.csv", "TotalAcceleration.csv", "WristMotion.csv"]
    (tmp_path / "manifest.csv").write_text(rows + "walk\n")
    with pytest.raises(InputError, match="files of one recording, but differ in label"):
        listed(tmp_path, "dataset=imu")


def test_a_change_to_any_file_of_a_recording_renames_its_content(tmp_path):
    def content(values):
        sensors.two_files(tmp_path / "walk/take", TIMES, values)
        return read_dataset(listed(tmp_path, "dataset=imu"), []).catalog.content_digest("imu")

    assert content(VALUES) == content(VALUES) != content(VALUES * [1, 1, 1, 2, 2, 2])


def test_acceleration_without_gravity_is_read_but_never_mixed_with_the_other_kind(tmp_path):
    linear = 5 * (VALUES[:, :3] - [0, 0, GRAVITY])
    save(tmp_path / "walk/Raw Data.csv", {"Time (s)": TIMES}, axes("Linear Acceleration {} (m/s^2)"), linear)
    np.testing.assert_allclose(only_sample(tmp_path).acceleration[:, 0], linear, atol=1e-9)
    assert listed(tmp_path, "dataset=imu").offers == {"imu data"}
    for name in "ab":  # As ROS names them, with gravity.
        save(tmp_path / f"walk/{name}.csv", {"time": TIMES}, axes("linear_acceleration.{} (m/s2)"), VALUES[:, :3])
    [cause] = read_dataset(listed(tmp_path, "dataset=imu"), []).broken.values()
    assert "Raw Data.csv: its acceleration lacks gravity" in cause


@pytest.mark.parametrize("seed", range(6))
def test_rows_in_any_order_are_sorted_if_they_fill_their_holes(tmp_path, seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(100) if seed % 2 else np.arange(100).reshape(5, 20)[[1, *rng.permutation([0, 2, 3, 4])]]
    path = sensors.plain(tmp_path / "take", TIMES[order.ravel()], VALUES[order.ravel()])
    np.testing.assert_allclose(stacked(READER.open(path)), VALUES, atol=1e-9)


def test_a_clock_that_may_have_started_again_is_sorted_only_when_asked(tmp_path):
    order = np.r_[0:100:2, 1:100:2]
    sensors.plain(tmp_path / "walk/take", TIMES[order], VALUES[order])
    with pytest.raises(InputError, match="line 52") as error:
        only_sample(tmp_path)
    np.testing.assert_allclose(stacked(only_sample(tmp_path, *advised(error))), VALUES, atol=1e-9)


def test_joined_files_repeat_their_byte_order_mark_and_their_units(tmp_path):
    rows = pd.DataFrame(np.c_[VALUES, TIMES]).to_csv(index=False, header=False).splitlines(keepends=True)
    header = "\ufeffax,ay,az,gx,gy,gz,time\nm/s2,m/s2,m/s2,rad/s,rad/s,rad/s,s\n"
    (tmp_path / "a.csv").write_text("".join([header, *rows[:40], header, *rows[40:]]), encoding="utf-8")
    np.testing.assert_allclose(stacked(READER.open(tmp_path / "a.csv")), VALUES, atol=1e-9)
