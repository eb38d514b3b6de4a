"""Find the places, such as (-1, -1) or (9999, 9999), that estimators write for a joint that they did not find."""

import numpy as np

FAR = 2  # Times the largest real coordinate.
RARE = 0.01  # As a share of the joints.


def is_placeholder(places: np.ndarray) -> np.ndarray:
    """For each joint, whether its coordinates are all one whole number, where no real joint can be.

    That is far beyond all others, or below zero where the others are not, as in a picture, or shared by a whole body.
    In centred poses, (-1, -1) is a place like any other.
    """
    x = places[..., 0]
    if not (suspect := x == places[..., 1]).any():
        return suspect
    suspect &= (x == places[..., -1]) & (x == np.round(x))
    real = places[~suspect & np.isfinite(x)]
    is_far = np.abs(x) > FAR * np.abs(real).max(initial=1)
    is_outside = (x < 0) & ((real < 0).all(axis=1).sum() <= RARE * len(real))
    is_whole_body = (suspect & (x == x[..., :1])).all(axis=-1, keepdims=True) & (x.shape[-1] > 1)
    return suspect & (is_far | is_outside | is_whole_body)
