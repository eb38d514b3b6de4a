"""Each kind of pose file, as arrays of (bodies, frames, joints, coordinates) with NaN for what is missing."""
