"""Records, cache entries and saved models are named by what decides their numbers."""

import sys
from dataclasses import dataclass

import pytest

from actionbench.datamodules.base.identity import code_identity
from actionbench.datamodules.base.syntax import syntax_digest
from actionbench.datamodules.video.corruptions import Corrupted
from actionbench.datamodules.video.views import Flow, Frames, PixelView

CODE = """
import math
from helpers import scaled, unused
LIMIT = 3
OTHER = 4
TABLE = {}
TABLE["a"] = 1

def clipped(value):
    return min(value, LIMIT)

class Wanted:
    def compute(self, value):
        return clipped(scaled(value)) + TABLE["a"]

class Unrelated:
    width = OTHER

if __name__ == "__main__":
    print(Unrelated())
"""
HELPERS = "def scaled(value):\n    return 2 * value\n\ndef unused():\n    return 0\n"


@pytest.mark.parametrize(
    ("old", "new", "file_changed", "class_changed"),
    [
        ("LIMIT = 3", "# The most.\n\nLIMIT = (3)  # Or so.", False, False),
        ("class Wanted:", 'class Wanted:\n    """A view."""', False, False),
        ('TABLE["a"]', "TABLE['a']", False, False),
        ("print(Unrelated())", "print(Wanted())", False, False),
        ("OTHER = 4", "OTHER = 5", True, False),
        ("import math", "import math, os", True, False),
        ("return 0", "return 1", True, False),
        ("LIMIT = 3", "LIMIT = 3.0", True, True),
        ("min(value", "max(value", True, True),
        ('TABLE["a"] = 1', 'TABLE["a"] = 2', True, True),
        ("2 * value", "3 * value", True, True),
    ],
)
def test_users_code_counts_by_its_syntax(tmp_path, monkeypatch, old, new, file_changed, class_changed):
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])

    def digests(edit):
        for name, text in (("mine", CODE), ("helpers", HELPERS)):
            (tmp_path / f"{name}.py").write_text(edit(text))
        return syntax_digest([("mine", "")]), syntax_digest([("mine", "Wanted")])

    before, after = digests(str), digests(lambda text: text.replace(old, new))
    assert (before[0] != after[0], before[1] != after[1]) == (file_changed, class_changed)


def test_a_behaviour_version_renames_its_class_and_what_is_built_on_it(monkeypatch):
    def keys():
        return [Frames().key, Corrupted(view=Frames(), corruption="blur", level=1).key, Flow().key]

    first = keys()
    monkeypatch.setattr(Frames, "behaviour_version", 2)
    second = keys()
    assert [one != other for one, other in zip(first, second, strict=True)] == [True, True, False]
    monkeypatch.setattr(PixelView, "behaviour_version", 2)
    assert not set(keys()) & set(second)


def test_a_librarys_class_counts_by_its_name_alone():
    from sklearn.svm import SVC

    assert code_identity([SVC]) == code_identity([])


def test_a_new_setting_keeps_the_cache():
    @dataclass(frozen=True)
    class Later(Frames):
        sharpen: bool = False

    Later.__module__, Later.__qualname__ = Frames.__module__, "Frames"
    assert Later(8).key == Frames(8).key != Later(8, sharpen=True).key


def test_a_comment_reruns_nothing_and_a_changed_view_is_refused(project):
    code, clip = project.with_example().folder / "my_models.py", project.clips / "up" / "person0" / "0.mp4"
    project.run("model=motion_forest", "fold=0")
    [model], entries = project.records(), set(project.cache.glob("views/*"))

    def edit(old, new):
        assert old in code.read_text()
        code.write_text(code.read_text().replace(old, new))

    edit("    bands: int = 6", "    bands: int = 6  # From head to foot.")
    edit("It is computed once and cached.", "It is cached.")
    assert "1 of 1 fits are done already" in project.run("model=motion_forest", "fold=0")
    assert set(project.cache.glob("views/*")) == entries

    edit("nn.ReLU()", "nn.GELU()")
    project.call("predict", model, clip, "--trust", "my_models")
    edit("np.abs(", "np.square(")
    refusal = project.call("predict", model, clip, "--trust", "my_models", status=2)
    assert "my_models.MotionByHeight, whose code has changed" in refusal


def test_a_view_may_have_a_list_among_its_settings():
    @dataclass(frozen=True)
    class Bands(Frames):
        edges: list | None = None

    assert len({Bands(edges=[1, 2]), Bands(edges=[1, 2]), Bands(edges=[1, 3])}) == 2
