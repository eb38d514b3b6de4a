import shutil

import cv2
import numpy as np
import pytest

from actionbench.bench.config.sweep import Composer
from actionbench.bench.data.dataset import list_dataset, read_dataset
from actionbench.bench.models.recordings import find_takes
from actionbench.datamodules.caching.cache import compute_now
from actionbench.datamodules.catalog import Catalog, Sample, Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.pictures import numbered_pictures
from actionbench.datamodules.video import read_frames
from actionbench.datamodules.video.datasets import clips, hmdb, ucf
from actionbench.datamodules.video.reader import VideoReader
from actionbench.datamodules.video.summaries import Duration
from actionbench.datamodules.video.views import Frames
from tests.videos import acted, numbered, numbers, write_action, write_video


def write_frames(folder, frames, name="%05d.png", first=1, step=1):
    folder.mkdir(parents=True, exist_ok=True)
    for number, pixels in enumerate(frames):
        cv2.imwrite(str(folder / (name % (first + step * number))), pixels[..., ::-1])
    return folder


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


@pytest.mark.parametrize("suffix", ["jpg", "JPEG", "png", "bmp", "tif", "webp", "ppm"])
def test_each_kind_of_picture_is_read_in_the_order_of_its_number(tmp_path, suffix):
    write_frames(tmp_path, numbered(12), f"%d.{suffix}")
    write_frames(tmp_path, numbered(3), "flow_x_%05d.jpg")
    touch(tmp_path, "cover.jpg", "._1.jpg", "n_frames", "1.txt")
    assert numbers(read_frames(tmp_path)) == list(range(12))


def test_any_naming_gives_the_order_and_any_gap_is_named(tmp_path):
    rng = np.random.default_rng(0)
    for case in range(40):
        before, after = rng.choice(["", "img_", "cam2 (", "v_Run_g01_c03-", "100%_"]), rng.choice(["", ")", "_640x480"])
        width, first, step = rng.integers(7), int(rng.choice([0, 1, 95, 998])), int(rng.choice([1, 1, 5]))
        times = [f"_{40 * i}ms" * (case % 4 == 0) for i in range(12)]
        names = [f"{before}{first + step * i:0{width}}{after}{times[i]}.jpg" for i in range(12)]
        folder = touch(tmp_path / str(case), *rng.permutation(names))
        assert [file.name for file in numbered_pictures(folder).values()] == names
        (folder / names[lost := rng.integers(1, 11)]).unlink()
        with pytest.raises(InputError, match=f"picture {first + step * lost} is missing"):
            numbered_pictures(folder)


def test_lossless_frames_give_the_views_of_their_clip(tmp_path):
    frames = np.stack([cv2.resize(frame, (400, 300)) for frame in acted("up", "a", 24)])
    clip = write_video(
        tmp_path / "a.avi", frames, 16, "png", prepare=lambda stream: setattr(stream.codec_context, "pix_fmt", "rgb24")
    )
    folder, views = write_frames(tmp_path / "a", frames), [Frames(frames=4, size=16, focus=True), Duration()]
    sources = [Source(path, *span) for path in (clip, folder, folder / "%05d.png") for span in ((), (0.5, 1.25))]
    pixels, durations = compute_now(VideoReader(fps=16), views, sources)
    assert durations["seconds"].tolist() == [1.5, 0.75] * 3
    assert np.array_equal(pixels[:2], pixels[2:4]) and np.array_equal(pixels[:2], pixels[4:])
    assert VideoReader().timeline(folder).duration == 24 / 25


def test_other_sizes_are_fitted_into_the_first(tmp_path):
    shapes = [(20, 40, 3), (40, 80, 3), (20, 20, 3)]
    frames = read_frames(write_frames(tmp_path, [np.full(shape, 200, np.uint8) for shape in shapes]))
    assert frames.shape == (3, 20, 40, 3) and (frames[:2] == 200).all()
    assert frames[2, 10, :, 0].tolist() == [0] * 10 + [200] * 20 + [0] * 10


@pytest.mark.parametrize(("suffix", "kept"), [("jpg", 0), ("jpg", 0.7), ("png", 0.7)])
def test_a_damaged_picture_is_named(tmp_path, suffix, kept):
    file = write_frames(tmp_path, acted("up", "a", 4), f"%d.{suffix}") / f"3.{suffix}"
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(InputError, match=rf"3\.{suffix}: (the file is empty|it is damaged)"):
        read_frames(tmp_path)


def test_unclear_folders_are_refused_and_the_suggested_pattern_reads(tmp_path):
    write_frames(write_frames(tmp_path / "two", numbered(3), "a1_%03d.png"), numbered(5), "a2_%03d.png")
    with pytest.raises(InputError, match="several recordings") as refusal:
        read_frames(tmp_path / "two")
    assert numbers(read_frames(tmp_path / str(refusal.value).split()[-1])) == [0, 1, 2]
    for names, cause in [
        (["left1.png", "right1.png"], "several recordings"),
        (["1.png", "01.jpg", "2.png"], "01.jpg and 1.png have the same number"),
        (["cover.png"], "holds no numbered pictures"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_frames(touch(tmp_path / names[0], *names))
    with pytest.raises(InputError, match="so do folders inside them"):
        clips.list_samples(touch(tmp_path / "set", "up/a/1.png", "up/a/2.png", "up/a/masks/1.png"))


def test_trees_of_frames_list_as_trees_of_files_do(tmp_path):
    def listed(list_samples, root):
        return [(s.id.removesuffix(".avi"), s.label, s.group, s.split) for s in list_samples(root)]

    trees = [
        (clips.list_samples, ["train/up/anna/1", "train/down/ben/2", "test/up/cleo/10"]),
        (hmdb.list_samples, ["golf/Tee_off_golf_f_cm_np1_ri_med_0", "run/50_Dates_run_f_nm_np1_ba_med_12"]),
        (ucf.list_samples, ["Biking/v_Biking_g01_c02", "Diving/v_Diving_g25_c01"]),
    ]
    for number, (list_samples, names) in enumerate(trees):
        files = touch(tmp_path / f"files{number}", *(f"{name}.avi" for name in names))
        frames = touch(tmp_path / f"frames{number}", *(f"{name}/{i:05}.png" for name in names for i in (1, 2)))
        touch(frames, "runs/check/clips/contact_sheet_2.png", "runs/check/clips/duplicates.csv", "figure1.png")
        assert listed(list_samples, frames) == listed(list_samples, files) and len(list_samples(frames)) == len(names)


def test_pictures_among_videos_are_clips_only_where_they_look_it(tmp_path, caplog):
    touch(tmp_path, "up/a1.mp4", "up/a2.mp4", "up/a1.jpg", "up/a2.jpg", "up/thumbs/a1.jpg", "up/thumbs/a2.jpg")
    touch(tmp_path, *(f"{folder}/{i}.jpg" for folder in ("up/a1", "down/a1", "plots") for i in (1, 2)))
    assert [sample.id for sample in clips.list_samples(tmp_path)] == ["down/a1", "up/a1.mp4", "up/a2.mp4"]
    assert "left out" in caplog.text and f"- {tmp_path / 'plots'}" in caplog.text


def test_a_folder_is_keyed_by_its_frames(tmp_path):
    def keys(modality="video"):
        samples = [Sample(str(number), "up", {modality: Source(path)}) for number, path in enumerate(paths)]
        return [source.key for source in Catalog(samples).hashed(tmp_path).sources(modality)]

    paths = [write_frames(tmp_path / "a", numbered(3)), write_frames(tmp_path / "b", numbered(3), "img%d.png", 0, 2)]
    paths += [paths[0] / "%05d.png", write_frames(tmp_path / "c", numbered(3)[::-1])]
    one, renamed, pattern, reversed_ = keys()
    assert one == renamed == pattern != reversed_
    touch(tmp_path, "a/meta.json", "c/meta.json")
    assert keys()[0] != keys()[3] and keys("skeleton")[0] == keys("skeleton")[3]


def test_a_dataset_of_folders_has_segments_a_rate_and_duplicates(tmp_path):
    root = tmp_path / "data"
    for name in "ab":
        write_frames(root / name, acted("up", name, 20), "img_%05d.jpg")
    shutil.copytree(root / "a", root / "copy")
    write_frames(root / "frames", read_frames(write_action(root / "film.mp4", "down")))
    rows = "a,up,, b/img_%05d.jpg,up,0,0.5 b/img_%05d.jpg,up,1,2 copy/,up,, film.mp4,down,, frames,down,,"
    (root / "manifest.csv").write_text("\n".join(["path,label,start,end", *rows.split()]))
    overrides = ["dataset=clips", f"dataset.root={root}", "dataset.fps=10", f"cache_dir={tmp_path}"]
    dataset = read_dataset(list_dataset(Composer().single(overrides)), [])
    assert dataset.summary("video")["seconds"] == pytest.approx([2, 0.5, 1, 2, 0.75, 1.2])
    assert dataset.copies() == [(0, 3), (4, 5)]
    takes = find_takes([root / "a", root], {"video": dataset.readers["video"]}, [])
    assert [take["video"].name for take in takes] == ["a", "a", "b", "copy", "film.mp4", "frames"]
