import re
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.commands import REPOSITORY


def declared():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = project["dependencies"], *project["optional-dependencies"].values()
    return [need for group in groups for need in map(Requirement, group) if need.name != project["name"]]


def locked():
    """Each pin's name and version, and whether the comment below it says that the project itself asks for it."""
    text = (REPOSITORY / "requirements.lock").read_text(encoding="utf-8")
    pins = re.findall(r"^([\w.-]+)==(\S+).*\n((?: +#.*\n)*)", text, re.MULTILINE)
    return [(name, version, "(pyproject.toml)" in comment) for name, version, comment in pins]


def test_the_lock_file_was_made_from_the_declared_dependencies():
    names = {canonicalize_name(need.name) for need in declared()}
    assert {name for name, _, direct in locked() if direct} == names, "Run `make lock`."


def test_every_pin_is_in_its_declared_range():
    outside = [
        f"{name}=={version} is not {need}"
        for need in declared()
        for name, version, _ in locked()
        if name == canonicalize_name(need.name) and version not in need.specifier
    ]
    assert not outside, "Run `make lock`."
