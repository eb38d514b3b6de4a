"""The commands and their options."""

import argparse
from importlib.metadata import version
from pathlib import Path

EXAMPLES = """examples:
  actionbench run experiment=smoke
  actionbench run -m dataset=clips dataset.root=DIR model=cnn3d_lstm,optical_flow ablation=all
  actionbench check dataset=clips dataset.root=DIR"""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "actionbench",
        description="Compare action recognizers under leak-free cross-validation.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=version("actionbench"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str, overrides: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")
        if overrides:
            sub.epilog = "Settings follow as Hydra overrides, such as dataset=jhmdb dataset.root=DIR seed=0,1."
            sub.add_argument("--config-dir", type=Path, metavar="DIR", help="your own configs (default: conf)")
            sub.set_defaults(overrides=[])
        return sub

    for name, about in (("run", "train and test models"), ("tune", "run, with a search nested in each fold")):
        sub = command(name, about, overrides=True)
        sub.add_argument("-m", "--multirun", action="store_true", help="sweep over a,b values (implied by them)")
        sub.add_argument("--cfg", action="store_true", help="print each job's resolved config, and stop")

    command("check", "report what is in a dataset, and what is wrong with it", overrides=True)
    command("list", "show the datasets, models, ablations, protocols and experiments", overrides=True)

    def ranking_command(name: str, about: str) -> argparse.ArgumentParser:
        sub = command(name, about)
        sub.add_argument("--rank-by", metavar="SCORE", help="such as balanced_accuracy or f1. Also rank_by=SCORE.")
        return sub

    sub = ranking_command("leaderboard", "rebuild and show a results folder's leaderboard")
    sub.add_argument("results_dir", type=Path, nargs="?", default=Path("runs"))
    sub.add_argument("--pdf", action="store_true", help="also save the figures as PDF, for a paper")
    about = "show frames of each model's worst mistakes, from the dataset that these overrides name"
    sub.add_argument("--thumbnails", nargs="*", metavar="OVERRIDE", help=about)

    sub = ranking_command("compare", "exit 1 if a candidate's results are worse than a baseline's")
    sub.add_argument("baseline", type=Path, help="a results folder")
    sub.add_argument("candidate", type=Path, help="a results folder")
    sub.add_argument("--tolerance", type=float, default=0.02, help="a drop in the score to accept (default: 0.02)")

    def row_command(name: str, about: str) -> argparse.ArgumentParser:
        sub = command(name, about)
        sub.add_argument("--results-dir", type=Path, default=Path("runs"), metavar="DIR", help="default: runs")
        return sub

    sub = row_command("fuse", "add the late fusion of rows that ran on the same folds")
    sub.add_argument("rows", nargs="+", metavar="ROW", help="two or more names from the leaderboard")
    sub.add_argument("--name", help="the new row's name (default: theirs, joined)")

    which_table = "a table's id, dataset or protocol, where a name is in several"
    sub = row_command("remove", "move rows to the results folder's trash")
    sub.add_argument("rows", nargs="+", metavar="ROW", help="names from the leaderboard")
    sub.add_argument("--table", help=which_table)

    sub = row_command("restore", "bring back rows that were removed")
    sub.add_argument("number", help="what `remove` printed")

    sub = row_command("rename", "give a row another name")
    sub.add_argument("row", metavar="ROW", help="a name from the leaderboard")
    sub.add_argument("name", metavar="NEW")
    sub.add_argument("--table", help=which_table)

    def model_command(name: str, about: str) -> argparse.ArgumentParser:
        sub = command(name, about)
        sub.add_argument("model", type=Path, help="a folder in a results folder's records/ or models/")
        sub.add_argument("--trust", action="append", default=[], metavar="MODULE", help="allow this code to load")
        return sub

    sub = model_command("predict", "label new files with a saved model, or with zero_shot and a list of classes")
    sub.add_argument("files", type=Path, nargs="+", help="videos, poses or sensor recordings, or folders of them")
    sub.add_argument("--classes", metavar="A,B,C", help="with zero_shot as the model: the names to choose from")
    sub.add_argument("--descriptions", type=Path, metavar="CSV", help="with zero_shot: label and description columns")
    sub.add_argument("--output", "-o", type=Path, metavar="CSV", help="also write every class's probability here")
    sub.add_argument("--window", type=float, metavar="SECONDS", help="a timeline's window; 0 labels files whole")
    sub.add_argument("--start", type=float, metavar="SECONDS", help="label only from here")
    sub.add_argument("--end", type=float, metavar="SECONDS", help="label only up to here")

    about = "where a shot model draws each key frame (default: key_frames)"
    sub.add_argument("--pictures", type=Path, default=Path("key_frames"), metavar="DIR", help=about)

    sub = command("extract", "cut player crops and poses out of a video dataset", overrides=True)
    sub.add_argument("folder", type=Path, help="where the clips, poses and manifest go")
    for flag, default, about in (
        ("--detector", "facebook/detr-resnet-50", "an object detector on the Hugging Face Hub, or its folder"),
        ("--pose", "usyd-community/vitpose-base-simple", "a ViTPose model, its folder, or none"),
        ("--every", 0.2, "seconds between the frames that are searched"),
        ("--threshold", 0.7, "the detector's least confidence"),
        ("--annotate", 6, "how many videos to write with their boxes drawn in"),
    ):
        sub.add_argument(flag, type=type(default), default=default, help=f"{about} (default: {default})")
    sub.add_argument("--keep", choices=["shooter", "all"], default="shooter", help="whom to cut out (default: shooter)")

    sub = model_command("export", "write a neural model as ONNX, checked against PyTorch")
    sub.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: model.onnx in the model's folder")

    sub = command("folds", "write the folds as lists, for training elsewhere", overrides=True)
    sub.add_argument("folder", type=Path)

    sub = command("import", "put predictions made elsewhere on the leaderboard", overrides=True)
    sub.add_argument("file", type=Path, help="a CSV with sample_id, and predicted or p_<class> columns")
    sub.add_argument("--name", help="the row's name (default: the file's)")
    sub.add_argument("--pretraining", default="unknown", help="what the model was pretrained on")

    sub = command("cache", "show what the cache holds, or clear it", overrides=True)
    sub.add_argument("--clear", action="store_true")
    return parser
