"""One recording, written as each logger would save it."""

import numpy as np
import pandas as pd

from actionbench.datamodules.imu.units import GRAVITY

START = pd.Timestamp("2024-05-01 23:59:59.2")
DEGREES = 180 / np.pi


def motion(times, seed=0, strength=1.0):
    """Smooth acceleration with gravity and rotation, in SI units, as (rows, 6)."""
    phases, paces = np.random.default_rng(seed).uniform([[0], [2]], [[6], [7]], (2, 6))
    return strength * np.sin(paces * times[:, None] + phases) + [0, 0, GRAVITY, 0, 0, 0]


def save(path, clocks, headings, values, above="", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pd.concat([pd.DataFrame(clocks), pd.DataFrame(values, columns=headings)], axis=1)
    path.write_text(above + table.to_csv(index=False, **options), encoding="utf-8")
    return path


def axes(*spellings, letters="xyz"):
    return [spelling.format(axis) for spelling in spellings for axis in letters]


def counts(times, per_second, start=0):
    return np.round(times * per_second).astype(np.int64) + start


def plain(take, times, values):
    headings = axes("a{} (m/s2)", "g{} (rad/s)")
    return save(take.with_suffix(".csv"), {"time": times}, headings, values)


def x_imu3(take, times, values):
    clock = {"Timestamp (us)": counts(times, 1e6, 81_000_000)}
    save(take / "Battery.csv", {"Timestamp (us)": [81_000_000]}, ["Percentage", "Voltage (V)"], [[80, 3.9]])
    save(take / "HighGAccelerometer.csv", clock, axes("{} (g)", letters="XYZ"), values[:, :3].round() / GRAVITY)
    (take / "Magnetometer.csv").write_text("Timestamp (us),X (a.u.),Y (a.u.),Z (a.u.)\n")
    headings = axes("Gyroscope {} (deg/s)", "Accelerometer {} (g)", letters="XYZ")
    return save(take / "Inertial.csv", clock, headings, np.c_[values[:, 3:] * DEGREES, values[:, :3] / GRAVITY])


def xsens_dot(take, times, values, start=2**32 - 700_000):
    clocks = {"PacketCounter": np.arange(len(times)), "SampleTimeFine": counts(times, 1e6, start) % 2**32}
    above = "sep=,\nDeviceTag:,DOT\nOutputRate:,50Hz\nStartTime: ,2024-05-01_23:59:59_200 CEST\n\n"
    headings = axes("Acc_{}", "Gyr_{}", letters="XYZ")
    return save(take.with_suffix(".csv"), clocks, headings, values * np.repeat([1, DEGREES], 3), above)


def mt_manager(take, times, values, has_clock=True):
    clocks = {"PacketCounter": np.arange(len(times)), "SampleTimeFine": counts(times, 1e4, 900) if has_clock else None}
    above = "// Start Time: Unknown\n// Update Rate: 50.0Hz\n"
    return save(take.with_suffix(".txt"), clocks, axes("Acc_{}", "Gyr_{}", letters="XYZ"), values, above, sep="\t")


def phyphox(take, times, values):
    clock, options = {"Time (s)": times + 0.031}, {"sep": ";", "decimal": ",", "float_format": "%.12E"}
    save(take / "meta/time.csv", {"event": ["START"]}, ["experiment time"], [[0]])
    save(take / "Gyroscope.csv", clock, axes("{} (rad/s)", letters="XYZ"), values[:, 3:], **options)
    linear = values[:, :3] - [0, 0, GRAVITY]
    save(take / "Linear Acceleration.csv", clock, axes("Linear Acceleration {} (m/s^2)"), linear, **options)
    return save(take / "Accelerometer.csv", clock, axes("Acceleration {} (m/s^2)"), values[:, :3], **options)


def sensor_logger(take, times, values, is_android=False):
    clocks = {"time": counts(times, 1e9, START.value), "seconds_elapsed": times + 0.25}
    gravity = np.tile([0, 0, GRAVITY], (len(times), 1))
    files = {"Accelerometer": values[:, :3] - gravity, "Gravity": gravity, "Gyroscope": values[:, 3:]}
    files |= {"GyroscopeUncalibrated": values[:, 3:] + 1, "AccelerometerUncalibrated": values[:, :3] / GRAVITY}
    for name, vectors in (files | ({"TotalAcceleration": values[:, :3]} if is_android else {})).items():
        save(take / f"{name}.csv", clocks, ["z", "y", "x"], vectors[:, ::-1])
    (take / "Metadata.csv").write_text("version,device name\n3,phone\n")
    (take / "Annotation.csv").touch()
    return take


def wrist_motion(take, times, values):
    clocks = {"time": counts(times, 1e9, START.value), "seconds_elapsed": times}
    gravity = np.tile([0, 0, GRAVITY], (len(times), 1))
    headings = axes("rotationRate{}", "gravity{}", "acceleration{}", letters="XYZ")
    return save(take / "WristMotion.csv", clocks, headings, np.c_[values[:, 3:], gravity, values[:, :3] - gravity])


def metamotion(take, times, values, turning=None):
    """`turning` has other times and values for the gyroscope."""
    gyroscope_times, rotation = turning or (times, values)
    for kind, at, unit, vectors in (
        ("Gyroscope_100.000Hz", gyroscope_times, "deg/s", rotation[:, 3:] * DEGREES),
        ("Accelerometer_50.000Hz", times, "g", values[:, :3] / GRAVITY),
    ):
        dates = (START + pd.to_timedelta(counts(at, 1e3), "ms")).strftime("%Y-%m-%dT%H:%M:%S.%f")
        clocks = {"epoch (ms)": counts(at, 1e3, START.value // 10**6), "time (01:00)": dates, "elapsed (s)": at - at[0]}
        name = f"{take.name}_MetaWear_2024-05-01T23.59.59.200_C42732BE255C_{kind}_1.4.4.csv"
        path = save(take.with_name(name), clocks, axes(f"{{}}-axis ({unit})"), vectors)
    return path


def two_files(take, times, values):
    clock = {"timestamp": counts(times, 1e3, START.value // 10**6)}
    save(take.with_name(f"{take.name}_gyro.csv"), clock, axes("{} (rad/s)"), values[:, 3:])
    return save(take.with_name(f"{take.name}_acc.csv"), clock, axes("{} (m/s2)"), values[:, :3])


def two_folders(take, times, values):
    save(take.parent / f"gyro/{take.name}.csv", {"t": times}, axes("{} (rad/s)"), values[:, 3:])
    return save(take.parent / f"acc/{take.name}.csv", {"t": times}, axes("{} (m/s2)"), values[:, :3])


FORMS = {
    form.__name__: form
    for form in (
        x_imu3,
        xsens_dot,
        mt_manager,
        phyphox,
        sensor_logger,
        wrist_motion,
        metamotion,
        two_files,
        two_folders,
    )
} | {
    "android": lambda *recording: sensor_logger(*recording, is_android=True),
    "stated_rate": lambda *recording: mt_manager(*recording, has_clock=False),
}
