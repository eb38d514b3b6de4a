"""A quaternion extended Kalman filter: the gyroscope predicts, and gravity and the magnetic field correct.

The filter tracks the error of the quaternion, with the gyroscope's bias and the horizontal velocity. A limb's own
acceleration is often larger than gravity, so it is not compared with gravity directly. Instead it is integrated: a
tilted estimate makes the velocity run away, and a worn sensor's velocity does not.
"""

import numpy as np
from numba import njit

from actionbench.datamodules.imu.units import GRAVITY

# Noise densities, per root hertz.
GYRO_NOISE = np.radians(0.02)
GYRO_SCALE_NOISE = 0.0015  # As a share of the rate of turn.
BIAS_DRIFT = np.radians(0.003)
ACCELERATION_NOISE = 0.02
VELOCITY_NOISE = 0.3  # m/s: how far the velocity strays from zero.
HEADING_NOISE = np.radians(4.0)
# At the start.
TILT_DOUBT, BIAS_DOUBT = np.radians(10.0), np.radians(0.5)
SETTLING_SECONDS = 0.5
# Below these for REST_SECONDS the sensor lies still, and the gyroscope reads its bias.
REST_ROTATION, REST_ACCELERATION, REST_SECONDS = np.radians(2.0), 0.5, 1.0
# A field whose strength or dip differs from the usual by this much counts half as surely.
FIELD_TOLERANCE = 0.05
# So does one that is read while turning this fast, in rad/s, since magnetometers lag.
BLURRING_SPEED = 10.0

TURN, BIAS, VELOCITY, STATES = 0, 3, 6, 8

Quaternion = tuple[float, float, float, float]
Vector = tuple[float, float, float]


def estimate(rotation: np.ndarray, acceleration: np.ndarray, magnetic: np.ndarray | None, rate: float) -> np.ndarray:
    """Quaternions (T, 4), w first, from the sensor's axes to east, north and up.

    Each input is (T, 3): rad/s, m/s² and any unit. Without a magnetic field the heading starts at zero and drifts.
    """
    magnetic = np.full(rotation.shape, np.nan) if magnetic is None else magnetic
    rotation, acceleration, magnetic = (
        np.array(values, float, order="C") for values in (rotation, acceleration, magnetic)
    )
    return _filter(rotation, acceleration, magnetic, 1 / float(rate))


@njit(cache=True, nogil=True)
def _filter(rotation: np.ndarray, acceleration: np.ndarray, magnetic: np.ndarray, step: float) -> np.ndarray:
    quaternions = np.empty((len(rotation), 4))
    q = _levelled(rotation, acceleration, step)
    state, covariance = np.zeros(STATES), np.zeros((STATES, STATES))
    for i in range(STATES):
        covariance[i, i] = (TILT_DOUBT if i < BIAS else BIAS_DOUBT if i < VELOCITY else 1.0) ** 2
    jacobian, spare = np.zeros((STATES, STATES)), np.zeros((STATES, STATES))
    column, usual_field, smooth, rested = np.zeros(STATES), np.zeros(3), acceleration[0].copy(), 0.0

    for t in range(len(rotation)):
        x, y, z = rotation[t, 0] - state[BIAS], rotation[t, 1] - state[BIAS + 1], rotation[t, 2] - state[BIAS + 2]
        speed, elapsed = np.sqrt(x * x + y * y + z * z), step if t else 0.0
        q = _product(q, _turn(x * elapsed, y * elapsed, z * elapsed))
        _spread(covariance, jacobian, spare, q, speed, step)

        pushed = _rotated(q, acceleration[t])
        state[VELOCITY] += pushed[0] * step
        state[VELOCITY + 1] += pushed[1] * step
        for axis in range(2):
            _correct(state, covariance, column, VELOCITY + axis, 0.0, VELOCITY_NOISE**2 / step)

        is_calm = _shake(smooth, acceleration[t], step) < REST_ACCELERATION and speed < REST_ROTATION
        rested = rested + step if is_calm else 0.0
        for axis in range(3 if rested > REST_SECONDS else 0):
            _correct(state, covariance, column, BIAS + axis, rotation[t, axis], (4 * GYRO_NOISE) ** 2 / step)

        _correct_heading(state, covariance, column, usual_field, _rotated(q, magnetic[t]), speed, step)
        q = _unit(_product(_turn(state[TURN], state[TURN + 1], state[TURN + 2]), q))
        state[TURN] = state[TURN + 1] = state[TURN + 2] = 0
        quaternions[t, 0], quaternions[t, 1], quaternions[t, 2], quaternions[t, 3] = q
    return quaternions


@njit(cache=True)
def _levelled(rotation: np.ndarray, acceleration: np.ndarray, step: float) -> Quaternion:
    """The start: the turn that makes the first moments' mean acceleration point up."""
    q, x, y, z = (1.0, 0.0, 0.0, 0.0), 0.0, 0.0, 0.0
    for t in range(min(len(rotation), 1 + int(SETTLING_SECONDS / step))):
        pushed = _rotated(q, acceleration[t])
        x, y, z = x + pushed[0], y + pushed[1], z + pushed[2]
        q = _product(q, _turn(rotation[t, 0] * step, rotation[t, 1] * step, rotation[t, 2] * step))
    return _unit((np.sqrt(x * x + y * y + z * z) + z, y + 1e-9, -x, 0.0))


@njit(cache=True)
def _shake(smooth: np.ndarray, acceleration: np.ndarray, step: float) -> float:
    """How far the acceleration is from its running mean, which this updates."""
    total = 0.0
    for axis in range(3):
        smooth[axis] += (acceleration[axis] - smooth[axis]) * min(1.0, 2 * step)
        total += (acceleration[axis] - smooth[axis]) ** 2
    return np.sqrt(total)


@njit(cache=True)
def _correct_heading(
    state: np.ndarray,
    covariance: np.ndarray,
    column: np.ndarray,
    usual: np.ndarray,
    field: Vector,
    speed: float,
    step: float,
) -> None:
    """`usual` holds the number of readings so far, and their mean strength and dip."""
    east, north, up = field
    level = np.sqrt(east * east + north * north)
    if not level > 0:
        return
    heading, strength, dip = np.arctan2(east, north), np.sqrt(level * level + up * up), np.arctan2(up, level)
    usual[0] += 1
    usual[1] += (strength - usual[1]) / usual[0]
    usual[2] += (dip - usual[2]) / usual[0]
    if usual[0] == 1:
        state[TURN + 2], covariance[TURN + 2, TURN + 2] = heading, TILT_DOUBT**2
    disturbance = ((strength / usual[1] - 1) ** 2 + (dip - usual[2]) ** 2 / 4) / FIELD_TOLERANCE**2
    noise = HEADING_NOISE * (1 + disturbance + speed / BLURRING_SPEED)
    _correct(state, covariance, column, TURN + 2, heading, noise * noise / step)


@njit(cache=True)
def _spread(
    covariance: np.ndarray, jacobian: np.ndarray, spare: np.ndarray, q: Quaternion, speed: float, step: float
) -> None:
    """P becomes (I + J) P (I + J)' + Q: bias turns the estimate, and tilt leaks gravity into the velocity."""
    for axis, unit in enumerate(((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))):
        column = _rotated(q, unit)
        for row in range(3):
            jacobian[TURN + row, BIAS + axis] = -column[row] * step
    jacobian[VELOCITY, TURN + 1], jacobian[VELOCITY + 1, TURN] = GRAVITY * step, -GRAVITY * step
    for _ in range(2):
        for i in range(STATES):
            for j in range(STATES):
                spare[j, i] = covariance[i, j]
            for k in range(VELOCITY):
                if jacobian[i, k]:
                    for j in range(STATES):
                        spare[j, i] += jacobian[i, k] * covariance[k, j]
        for i in range(STATES):
            for j in range(STATES):
                covariance[i, j] = spare[i, j]
    for i in range(STATES):
        noise = (
            GYRO_NOISE + GYRO_SCALE_NOISE * speed if i < BIAS else BIAS_DRIFT if i < VELOCITY else ACCELERATION_NOISE
        )
        covariance[i, i] += noise * noise * step


@njit(cache=True)
def _correct(
    state: np.ndarray, covariance: np.ndarray, column: np.ndarray, index: int, measured: float, variance: float
) -> None:
    """The Kalman update for a measurement of one state."""
    for i in range(STATES):
        column[i] = covariance[i, index]
    surprise, weight = measured - state[index], 1 / (column[index] + variance)
    for i in range(STATES):
        state[i] += column[i] * weight * surprise
        for j in range(STATES):
            covariance[i, j] -= column[i] * column[j] * weight


@njit(cache=True)
def _turn(x: float, y: float, z: float) -> Quaternion:
    angle = np.sqrt(x * x + y * y + z * z) + 1e-20
    scale = np.sin(angle / 2) / angle
    return np.cos(angle / 2), x * scale, y * scale, z * scale


@njit(cache=True)
def _product(a: Quaternion, b: Quaternion) -> Quaternion:
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@njit(cache=True)
def _rotated(q: Quaternion, vector: np.ndarray | Vector) -> Vector:
    _, x, y, z = _product(_product(q, (0.0, vector[0], vector[1], vector[2])), (q[0], -q[1], -q[2], -q[3]))
    return x, y, z


@njit(cache=True)
def _unit(q: Quaternion) -> Quaternion:
    size = np.sqrt(q[0] ** 2 + q[1] ** 2 + q[2] ** 2 + q[3] ** 2)
    return q[0] / size, q[1] / size, q[2] / size, q[3] / size
