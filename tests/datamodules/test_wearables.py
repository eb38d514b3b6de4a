import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat
from scipy.signal import periodogram
from scipy.spatial.transform import Rotation

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.imu.orientation import estimate
from actionbench.datamodules.imu.reader import ImuReader
from actionbench.datamodules.imu.segmentation import single_actions
from actionbench.datamodules.imu.signals import Signals
from actionbench.datamodules.imu.units import GRAVITY
from actionbench.datamodules.imu.views import describe
from benchmarks import wearable
from tests.datamodules.test_skeletons import listed

READER = ImuReader(("arm",), 50, "m/s2", "rad/s")
STATED = "dataset=imu", "dataset.rate=50", "dataset.acceleration_unit=m/s2", "dataset.rotation_unit=rad/s"


def recording(times):
    columns = {
        "ax": np.sin(times),
        "ay": 0 * times,
        "az": GRAVITY + 0 * times,
        "gx": np.cos(2 * times),
        "gy": times / 9,
    }
    return pd.DataFrame({"time": times, **columns, "gz": 0.5})


def test_units_names_and_uneven_times_give_the_same_signals(tmp_path):
    even, uneven = np.arange(200) / 50, np.r_[0, np.sort(np.random.default_rng(0).uniform(0, 3.98, 900)), 3.98]
    recording(even).drop(columns="time").to_csv(tmp_path / "clean.csv", index=False)
    other = recording(uneven) * [1000, *[1 / GRAVITY] * 3, *[180 / np.pi] * 3] + [1.7e12, *[0] * 6]
    other.columns = ["Timestamp", "Acc_X", "Acc_Y", "Acc_Z", "Gyro X", "Gyro Y", "Gyro Z"]
    (tmp_path / "other.csv").write_text("Logger 2\n" + other.to_csv(index=False, sep=";", decimal=","), "utf-16")
    clean = READER.open(tmp_path / "clean.csv")
    found = ImuReader(("arm",), 50, "g", "deg/s", "ms").open(tmp_path / "other.csv")
    assert np.allclose(clean.rotation[:, 0, 0], np.cos(2 * even)) and len(clean.rotation) == 200
    assert np.allclose(found.acceleration, clean.acceleration, atol=0.02)
    assert np.allclose(found.rotation, clean.rotation, atol=0.02)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.assign(az=1.0, ax=0.0), "dataset.acceleration_unit"),
        (lambda table: table.assign(gx=300.0), "dataset.rotation_unit"),
        (lambda table: table.assign(time=table["time"] * 1000), "dataset.time_unit"),
        (lambda table: table[::-1], "line 3 is missing, or earlier"),
        (lambda table: table.astype(object).replace({0.5: "high"}), "line 2: the arm_gz 'high' is not a number"),
        (lambda table: table.drop(columns="gy"), "no header line names the columns"),
        (lambda table: table[:0], "no rows follow"),
    ],
)
def test_a_wrong_recording_names_its_cause(tmp_path, change, cause):
    change(recording(np.arange(20) / 50)).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match=rf"a\.csv.*{cause}"):
        READER.open(tmp_path / "a.csv")


def test_windows_keep_their_recordings_group_and_avoid_long_gaps(tmp_path):
    times = np.arange(500) / 50
    recording(times[((times < 4) | (times > 6)) & ((times < 1) | (times > 1.2))]).to_csv(
        tmp_path / "a.csv", index=False
    )
    recording(times[:150]).to_csv(tmp_path / "b.csv", index=False)
    (tmp_path / "manifest.csv").write_text("path,upper,lower\na.csv,dribble,run\nb.csv,dribble,stand\n")
    (tmp_path / "combinations.csv").write_text(
        "upper,lower,label\ndribble,run,running dribble\ndribble,stand,dribble\n"
    )
    samples = listed(tmp_path, *STATED, "dataset.window=2").catalog.listed
    found = [(s.group, s.label, s.sources["imu"].start) for s in samples]
    starts = {("a.csv", "running dribble"): (0, 1, 2, 6.02, 7.02), ("b.csv", "dribble"): (0, 1)}
    assert found == [(*key, start) for key, seconds in starts.items() for start in seconds]
    assert samples[0].limbs == ("dribble", "run")
    [(_, error)] = READER.read(listed(tmp_path, *STATED).catalog.sources("imu")[:1], [None])
    assert "a gap of more than 0.5 s opens at 4.00 s" in str(error)


def test_the_32_features_match_scipy():
    vectors = np.random.default_rng(0).normal(3, 1, (101, 1, 2, 3))
    channels = np.hstack([np.c_[axes, np.sqrt((axes**2).sum(axis=1))] for axes in vectors[:, 0].swapaxes(0, 1)])
    frequencies, power = periodogram(channels, 50, scaling="spectrum", axis=0)
    peaks = np.c_[np.sqrt(2 * power.max(axis=0)), frequencies[power.argmax(axis=0)]]
    assert np.allclose(describe(vectors, 50), np.r_[channels.mean(axis=0), channels.var(axis=0), peaks.ravel()])


@pytest.mark.parametrize("axis", range(3))
def test_the_filter_holds_where_integration_drifts_over_1080_degrees(axis):
    errors = wearable.drift_test(axis)
    assert errors["filter"] < 1 and errors["integration"] > 8


def test_the_filter_matches_optical_truth_with_and_without_a_magnetometer(real_data):
    slow, fast = wearable.broad_figures(real_data / "data" / "broad").values()
    assert slow < 2.31 and fast < 7.16
    saved = loadmat(next(real_data.glob("data/broad/21*.mat")))
    scored = np.isfinite(saved["opt_quat"]).all(axis=1)
    both = estimate(saved["imu_gyr"], saved["imu_acc"], None, saved["sampling_rate"].item()), saved["opt_quat"]
    ours, truth = (Rotation.from_quat(q[scored], scalar_first=True).inv().apply([0, 0, 1]) for q in both)
    assert np.degrees(np.linalg.norm(ours - truth, axis=1)).mean() < 2.5


def test_the_world_frame_has_no_gravity_however_the_sensor_is_worn():
    rotation = np.tile([0.9, -0.4, 0.3], (300, 1))
    worn = Rotation.from_rotvec([2.0, 1.0, -0.5]) * Rotation.from_rotvec(np.arange(300)[:, None] * rotation / 100)
    bounce = np.outer(3 * np.sin(np.arange(300) / 5), [0, 0, 1])
    acceleration = worn.inv().apply(bounce + np.array([0, 0, GRAVITY]))
    world = Signals(acceleration[:, None], rotation[:, None], np.full((300, 1, 3), np.nan), 100).in_world()
    assert np.allclose(world.acceleration[:, 0], bounce, atol=0.05)


def test_rests_part_spans_and_calm_moments_part_their_movements():
    stroke = 4 * np.sin(np.linspace(0, np.pi, 50)) ** 2
    speed = np.r_[np.zeros(100), stroke, np.zeros(100), 1 + np.tile(stroke, 3), np.zeros(100)]
    rotation = np.outer(speed, [1, 0, 0])[:, None]
    units = single_actions(Signals(0 * rotation + GRAVITY, rotation, rotation, 50), typical_seconds=1)
    assert np.allclose(units[:, 1:3], [[100, 150], [250, 300], [300, 350], [350, 400]], atol=6)


def test_joined_real_takes_are_cut_at_their_joins(real_data):
    scores = wearable.segmentation_figures(real_data / "data" / "utd_mhad", people=(2, 4))
    assert scores["precision"] > 0.8 and scores["recall"] > 0.8
