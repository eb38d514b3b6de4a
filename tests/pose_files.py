"""One clip, written as each tool and its users write it.

A clip is (people, frames, joints, coordinates and a confidence), with NaN where a person was not found.
"""

import json
import pickle

import numpy as np
import pandas as pd


def sightings(clip):
    """Each frame's people. They are listed in another order in every other frame."""
    frames = [[(n, pose) for n, pose in enumerate(frame) if np.isfinite(pose).all()] for frame in clip.swapaxes(0, 1)]
    return [people[:: (-1) ** number] for number, people in enumerate(frames)]


def axes(clip):
    return [*"xyz"[: clip.shape[-1] - 1], "visibility"]


def points(pose):
    return [dict(zip(axes(pose), joint, strict=True)) for joint in pose.tolist()]


def as_json(path, value):
    path.with_suffix(".json").write_text(json.dumps(value))


def as_frame_files(path, frames, name="{}.json"):
    path.mkdir()
    for number, frame in enumerate(frames):
        (path / name.format(number)).write_text(json.dumps(frame))


def npy(path, clip, names):
    np.save(path, clip)


def detections(path, clip, names):
    frames = np.empty(clip.shape[1], object)
    frames[:] = [np.array([pose for _, pose in people]).reshape(-1, *clip.shape[2:]) for people in sightings(clip)]
    np.save(path, frames)


def stacked_frames(path, clip, names):
    np.save(path, clip.swapaxes(0, 1))


def annotation(clip, name="clip", label=0):
    clip = np.nan_to_num(clip)
    return {"frame_dir": name, "label": label, "keypoint": clip[..., :-1], "keypoint_score": clip[..., -1]}


def mmaction_pickle(path, clip, names):
    path.with_suffix(".pkl").write_bytes(pickle.dumps(annotation(clip)))


def kinetics_pickle(path, clip, names):
    found = [(number, pose) for number, people in enumerate(sightings(clip)) for _, pose in people]
    numbers, poses = map(np.array, zip(*found, strict=True))
    fields = {"frame_inds": numbers, "total_frames": clip.shape[1]}
    path.with_suffix(".pkl").write_bytes(pickle.dumps(annotation(poses) | fields))


def _results(clip, image="{}.jpg".format, **fields):
    return [
        {"image_id": image(number), "category_id": 1, "keypoints": pose.ravel().tolist(), "score": 2.8, "idx": person}
        | fields
        for number, people in enumerate(sightings(clip))
        for person, pose in people
    ]


def alphapose(path, clip, names):
    as_json(path, _results(clip, idx=[0.0], box=[1, 2, 3, 4]))


def alphapose_tracked(path, clip, names):
    as_json(path, _results(clip, "cam2_{:05}.png".format))


def alphapose_cmu(path, clip, names):
    frames = (
        {"version": "AlphaPose v0.3", "bodies": [{"joints": p.ravel().tolist()} for _, p in f]} for f in sightings(clip)
    )
    as_json(path, {f"{number}.jpg": frame for number, frame in enumerate(frames) if frame["bodies"]})


def coco_results(path, clip, names):
    as_json(path, _results(clip, lambda number: 5000 + number, idx=None)[::-1])


def coco_annotations(path, clip, names):
    images = [{"id": 900 - 7 * number, "file_name": f"frame_{number:03}.jpg"} for number in range(clip.shape[1])]
    people = _results(clip[:, :, ::-1], lambda number: 900 - 7 * number, idx=None)
    as_json(path, {"images": images, "annotations": people, "categories": [{"id": 1, "keypoints": names[::-1]}]})


def _instances(clip):
    return [
        [{"keypoints": p[:, :-1].tolist(), "keypoint_scores": p[:, -1].tolist(), "bbox": [[1, 2, 3, 4]]} for _, p in f]
        for f in sightings(clip)
    ]


def mmpose_inferencer(path, clip, names):
    as_json(path, [{"frame_id": number, "instances": people} for number, people in enumerate(_instances(clip))])


def mmpose_demo(path, clip, names):
    frames = [{"frame_id": n, "instances": people} for n, people in enumerate(_instances(clip[:, :, ::-1]), 1)]
    as_json(path, {"meta_info": {"keypoint_id2name": dict(enumerate(names[::-1]))}, "instance_info": frames})


def mmpose_pictures(path, clip, names):
    as_frame_files(path, _instances(clip), "img_{:05}.json")


def openpose_numbers(path, clip, names):
    key = f"pose_keypoints_{clip.shape[-1] - 1}d"
    as_frame_files(path, [{"people": [{key: pose.ravel().tolist()} for _, pose in f]} for f in sightings(clip)])


def mediapipe_tasks(path, clip, names):
    frames = [
        {"timestamp_ms": int(n / 0.03), "pose_landmarks": [points(p) for _, p in f]}
        for n, f in enumerate(sightings(clip))
    ]
    as_json(path, frames)


def deeplabcut_animals(path, clip, names):
    coords = [*axes(clip)[:-1], "likelihood"]
    levels = [["DLC_resnet50"], [f"mouse{n}" for n in range(len(clip))], names, coords]
    columns = pd.MultiIndex.from_product(levels, names=["scorer", "individuals", "bodyparts", "coords"])
    table = pd.DataFrame(clip.swapaxes(0, 1).reshape(clip.shape[1], -1), columns=columns)
    for coord in coords:
        table["DLC_resnet50", "single", "corner", coord] = 1.0
    table.to_csv(path.with_suffix(".csv"))


def long_rows(clip, names):
    rows = [
        {"frame": number, "person": person, "landmark": name, **point}
        for number, people in enumerate(sightings(clip))
        for person, pose in people
        for name, point in zip(names, points(pose), strict=True)
    ]
    return pd.DataFrame(rows)


def long_people(path, clip, names):
    long_rows(clip, names).sample(frac=1, random_state=0).to_csv(path.with_suffix(".csv"), index=False)


def wide_rows(clip, names, heading="{name}_{axis}"):
    headings = [
        heading.format(name=name, n=n, m=n + 1, axis=a, a=a[0]) for n, name in enumerate(names) for a in axes(clip)
    ]
    return pd.DataFrame(clip[0].reshape(clip.shape[1], -1), columns=headings)


def wide_people(path, clip, names):
    tables = {f"track_{n}": wide_rows(person[None], names, "{name}.{axis}") for n, person in enumerate(clip)}
    pd.concat(tables, names=["track", "frame_idx"]).dropna().to_csv(path.with_suffix(".csv"))


def flat_npy(path, clip, names):
    np.save(path, np.nan_to_num(clip[0]).reshape(clip.shape[1], -1))


def none_for_nobody(path, clip, names):
    path.with_suffix(".pkl").write_bytes(pickle.dumps([f[0][1].tolist() if f else None for f in sightings(clip)]))


def landmark_lists(path, clip, names):
    as_json(path, [points(people[0][1]) if people else [] for people in sightings(clip)])


def landmark_files(path, clip, names):
    as_frame_files(path, [{"landmark": points(f[0][1])} if f else {} for f in sightings(clip)], "frame_{}.json")


def landmarks_by_name(path, clip, names):
    frames = [
        {"frame": number + 1, "landmarks": dict(zip(map(str.upper, names), points(people[0][1]), strict=True))}
        for number, people in enumerate(sightings(clip))
        if people
    ]
    as_json(path, {"metadata": {"frameRate": 30}, "frames": frames})


def json_records(path, clip, names):
    as_json(path, long_rows(clip, names).drop(columns="person").to_dict("records"))


def deeplabcut(path, clip, names):
    levels = [["DLC_resnet50"], names[::-1], [*axes(clip)[:-1], "likelihood"]]
    columns = pd.MultiIndex.from_product(levels, names=["scorer", "bodyparts", "coords"])
    pd.DataFrame(clip[0, :, ::-1].reshape(clip.shape[1], -1), columns=columns).to_csv(path.with_suffix(".csv"))


def wide_by_name(path, clip, names):
    wide_rows(clip, [*map(str.upper, names)]).dropna().to_csv(path.with_suffix(".csv"), index_label="Frame")


def wide_from_one(path, clip, names):
    wide_rows(clip, names, "{a}{m}").assign(label="wave").to_csv(path.with_suffix(".csv"), index=False)


def wide_by_time(path, clip, names):
    table = wide_rows(clip, names, "landmark_{n}_{axis}").dropna()
    table.set_axis((table.index / 30).round(3)).to_csv(
        path.with_suffix(".csv"), index_label="time", sep=";", decimal=","
    )


def long_by_number(path, clip, names):
    table = long_rows(clip, range(len(names))).drop(columns="person").rename(columns={"landmark": "landmark_id"})
    table.to_csv(path.with_suffix(".tsv"), index=False, sep="\t")


def bare_numbers(path, clip, names):
    np.savetxt(path.with_suffix(".txt"), clip[0].reshape(clip.shape[1], -1))


def pandas_numbers(path, clip, names):
    pd.DataFrame(clip[0].reshape(clip.shape[1], -1)).dropna().to_csv(path.with_suffix(".csv"))


def stgcn(folder, side, clips, names, labels, data="data"):
    """Clips of any length, padded with zeros."""
    padded = np.zeros((len(clips), clips[0].shape[-1], 30, clips[0].shape[2], 2), np.float32)
    for row, clip in zip(padded, clips, strict=True):
        row[:, : clip.shape[1], :, : len(clip)] = np.nan_to_num(clip).transpose(3, 1, 2, 0)
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / f"{side}_{data}.npy", padded)
    (folder / f"{side}_label.pkl").write_bytes(pickle.dumps((names, labels), protocol=2))


IN_TWO_DIMENSIONS = [alphapose, alphapose_tracked, alphapose_cmu, coco_results, coco_annotations]
OF_SEVERAL_PEOPLE = [
    *(npy, detections, stacked_frames, mmaction_pickle, kinetics_pickle, mmpose_inferencer, mmpose_demo),
    *(mmpose_pictures, openpose_numbers, mediapipe_tasks, deeplabcut_animals, long_people, wide_people),
]
OF_ONE_PERSON = [
    *(flat_npy, none_for_nobody, landmark_lists, landmark_files, landmarks_by_name, json_records, deeplabcut),
    *(wide_by_name, wide_from_one, wide_by_time, long_by_number, bare_numbers, pandas_numbers),
]
WRITERS = [*IN_TWO_DIMENSIONS, *OF_SEVERAL_PEOPLE, *OF_ONE_PERSON]
