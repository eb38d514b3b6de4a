"""One set of labels, written as each tool and benchmark writes it. A segment is (video, label, start, end)."""

import csv
import json
from collections import defaultdict
from xml.sax.saxutils import escape, quoteattr

import openpyxl

FPS, SECONDS = 25, 2


def write_rows(file, rows, separator=","):
    with file.open("w", newline="", encoding="utf-8") as text:
        csv.writer(text, delimiter=separator).writerows(rows)
    return file


def write_json(file, content):
    file.write_text(json.dumps(content))
    return file


def write_workbook(file, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file


def by_video(segments):
    videos = defaultdict(list)
    for video, *rest in segments:
        videos[video].append(rest)
    return videos


def plain(folder, segments):
    return write_rows(folder / "labels.csv", [("path", "label", "start", "end"), *segments])


def other_names(folder, segments):
    rows = [(video.removesuffix(".mp4"), *rest) for video, *rest in segments]
    return write_rows(folder / "labels.tsv", [("Video Name", "Tag", "Onset", "Offset"), *rows], "\t")


def frames(folder, segments):
    rows = [(video, label, round(start * FPS), round(end * FPS)) for video, label, start, end in segments]
    return write_rows(folder / "labels.csv", [("filename", "action", "start_frame", "end_frame"), *rows])


def milliseconds(folder, segments):
    rows = [(video, label, round(start * 1000), round(end * 1000)) for video, label, start, end in segments]
    return write_rows(folder / "labels.csv", [("File", "Annotation", "Begin Time - msec", "End Time - msec"), *rows])


def workbook(folder, segments):
    rows = [["Season 2026"], [], ["video", "class", "start", "end"], *segments]
    return write_workbook(folder / "labels.xlsx", Notes=[["Ask Ann"]], Labels=rows)


def timeline_value(label, start, end):
    return {"ranges": [{"start": round(start * FPS) + 1, "end": round(end * FPS)}], "timelinelabels": [label]}


def task(number, video, *annotations):
    """Each annotation is a list of (control, value)."""
    made = [
        {"completed_by": who, "result": [{"from_name": control, "value": value} for control, value in results]}
        for who, results in enumerate(annotations, 1)
    ]
    return {"id": number, "data": {"video": f"/data/upload/3/0a1b2c3d-{video}"}, "annotations": made}


def label_studio(folder, segments):
    tasks = [
        task(number, video, [("videoLabels", timeline_value(*one)) for one in listed])
        for number, (video, listed) in enumerate(by_video(segments).items(), 1)
    ]
    return write_json(folder / "export.json", tasks)


def flat_records(segments):
    return [
        {"video": f"/data/local-files/?d=store/{video}", "id": n, "annotation_id": n, "annotator": 1, "lead_time": 9.5}
        | {"videoLabels": [timeline_value(*one) for one in listed]}
        for n, (video, listed) in enumerate(by_video(segments).items(), 1)
    ]


def label_studio_min(folder, segments):
    return write_json(folder / "export.json", flat_records(segments))


def label_studio_csv(folder, segments):
    records = [record | {"videoLabels": json.dumps(record["videoLabels"])} for record in flat_records(segments)]
    return write_rows(folder / "export.csv", [records[0], *(record.values() for record in records)])


def observed(segments, offset=0):
    """As one observation that plays all the videos in turn."""
    videos = list(by_video(segments))
    starts = {video: offset + number * SECONDS for number, video in enumerate(videos)}
    events = [(f"C:/lab/{v}", label, round(starts[v] + a, 3), round(starts[v] + b, 3)) for v, label, a, b in segments]
    return [f"C:/lab/{video}" for video in videos], events


def boris_7(folder, segments):
    videos, events = observed(segments)
    header = [
        "Observation id",
        "Media file",
        "Total length",
        "FPS",
        "Subject",
        "Behavior",
        "Behavior type",
        "Start (s)",
        "Stop (s)",
    ]
    total = SECONDS * len(videos)
    rows = [("day", video, total, FPS, "No focal subject", label, "STATE", *times) for video, label, *times in events]
    return write_rows(folder / "events.tsv", [header, *rows], "\t")


def boris_8(folder, segments):
    videos, events = observed(segments, offset=100)
    header = [
        "Observation id",
        "Source",
        "Time offset (s)",
        "Media duration (s)",
        "Subject",
        "Behavior",
        "Start (s)",
        "Stop (s)",
    ]
    shared = "day", f"player #1:{';'.join(videos)}|player #2:side.mp4", 100, f"{SECONDS};" * len(videos) + "|9", ""
    return write_rows(folder / "events.csv", [header, *((*shared, *event[1:]) for event in events)])


def edges(events):
    both = [
        (time, status, video, label)
        for video, label, *times in events
        for time, status in zip(times, "10", strict=True)
    ]
    return [(time, "START" if status == "1" else "STOP", *rest) for time, status, *rest in sorted(both)]


def boris_tabular(folder, segments):
    rows = [("Observation id", "day"), (), ("Time offset (s)", 7), ()]
    rows += [("Time", "Media file path", "Subject", "Behavior", "Status")]
    rows += [(time, video, "", label, status) for time, status, video, label in edges(observed(segments, 7)[1])]
    return write_rows(folder / "events.csv", rows)


def boris_project(folder, segments):
    videos, events = observed(segments, offset=-1)
    observation = {
        "file": {"1": videos, "2": []},
        "time offset": -1,
        "media_info": {"length": dict.fromkeys(videos, SECONDS)},
        "events": [[time, "", label, "", ""] for time, _, _, label in edges(events)],
    }
    behaviors = {label: {"code": label, "type": "State event"} for _, label, *_ in segments}
    return write_json(folder / "study.boris", {"behaviors_conf": behaviors, "observations": {"day": observation}})


def eaf(video, listed, origin=0, more=""):
    times = [round(1000 * time) - origin for _, *span in listed for time in span]
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{time}"/>' for n, time in enumerate(times))
    annotations = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="t{2 * n}" '
        f'TIME_SLOT_REF2="t{2 * n + 1}"><ANNOTATION_VALUE>{escape(label)}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        for n, (label, *_) in enumerate(listed)
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><HEADER TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///D:/sound.wav" MIME_TYPE="audio/x-wav"/>
<MEDIA_DESCRIPTOR MEDIA_URL={quoteattr(f"file:///D:/My%20videos/{video}")}
    MIME_TYPE="video/mp4" TIME_ORIGIN="{origin}"/>
</HEADER><TIME_ORDER>{slots}</TIME_ORDER><TIER TIER_ID="default"/><TIER TIER_ID="actions">{annotations}</TIER>{more}
</ANNOTATION_DOCUMENT>"""


def elan(folder, segments):
    for number, (video, listed) in enumerate(by_video(segments).items()):
        (folder / f"session{number}.eaf").write_text(eaf(video, listed, origin=40), encoding="utf-8")
    return folder


def sportscode_xml(listed, more=""):
    instances = "".join(
        f"<instance><ID>{n}</ID><start>{start}</start><end>{end}</end><code>{escape(label)}</code>{more}</instance>"
        for n, (label, start, end) in enumerate(listed)
    )
    return f"<file><ALL_INSTANCES>{instances}</ALL_INSTANCES><ROWS><row><code>unused</code></row></ROWS></file>"


def sportscode(folder, segments):
    for video, listed in by_video(segments).items():
        (folder / video).with_suffix(".xml").write_text(sportscode_xml(listed), encoding="utf-16")
    return folder / "*.xml"


def activitynet(folder, segments):
    videos = {
        video.removesuffix(".mp4"): {
            "annotations": [{"label": label, "segment": [str(a), b]} for label, a, b in listed]
        }
        for video, listed in by_video(segments).items()
    }
    return write_json(folder / "labels.json", {"version": "1.3", "database": videos | {"held back": {}}})


def kinetics(folder, segments):
    rows = [(label, video.removesuffix(".mp4"), start, end) for video, label, start, end in segments]
    return write_rows(folder / "labels.csv", [("label", "youtube_id", "time_start", "time_end"), *rows])


WRITERS = (
    *(other_names, frames, milliseconds, workbook, label_studio, label_studio_min, label_studio_csv),
    *(boris_7, boris_8, boris_tabular, boris_project, elan, sportscode, activitynet, kinetics),
)
