"""What holds the project together: its dependency lists, its layers and a light import."""

import ast
import importlib.util
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PROJECT = PYPROJECT["project"]
LOCK = (ROOT / "uv.lock").read_text(encoding="utf-8")
# A module may import its own folder and lower layers. Whatever is not named here is an edge.
LAYERS = {
    "_kernels": 0,
    "basics": 1,
    "solvers": 2,
    "factored": 3,
    "sparse": 3,
    "upscaling": 4,
    "denoising": 4,
    "inpainting": 4,
}
EDGE = 5


def test_the_conda_environment_has_the_same_dependencies():
    python, *conda, pip, wheels = yaml.safe_load((ROOT / "environment.yml").read_bytes())["dependencies"]
    *wheels, project = wheels["pip"]
    assert (python, pip, project) == ("python" + PROJECT["requires-python"], "pip", "-e .")
    listed = [line.replace("matplotlib-base", "matplotlib") for line in conda + wheels]
    assert sorted(listed) == sorted(PROJECT["dependencies"])


def test_the_lock_file_was_made_from_this_pyproject():
    def declared(lines):
        return {(need.name, need.specifier, *sorted(need.extras)) for need in map(Requirement, lines)}

    def locked(entries):
        return {
            (need["name"], SpecifierSet(need.get("specifier", "")), *need.get("extras", []))
            for need in entries
        }

    lock = tomllib.loads(LOCK)
    (ours,) = (package for package in lock["package"] if package["name"] == PROJECT["name"])
    assert ours["version"] == PROJECT["version"]
    assert SpecifierSet(lock["requires-python"]) == PROJECT["requires-python"]
    extras = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
    assert locked(ours["metadata"]["requires-dist"]) == declared(PROJECT["dependencies"] + extras)
    groups = {name: locked(entries) for name, entries in ours["metadata"]["requires-dev"].items()}
    assert groups == {name: declared(lines) for name, lines in PYPROJECT["dependency-groups"].items()}


def test_the_lock_file_names_only_pypi():
    assert set(re.findall(r'\w+://[^/"]*', LOCK)) == {"https://pypi.org", "https://files.pythonhosted.org"}
    assert set(re.findall(r'registry = "(.*?)"', LOCK)) == {"https://pypi.org/simple"}


def imports_of(file):
    package = ".".join(file.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    links = {
        (folder, name.partition(".")[2].partition(".")[0], file.name)
        for folder in LAYERS
        for file in (ROOT / "epikit" / folder).rglob("*.py")
        for name in imports_of(file)
        if name.partition(".")[0] == "epikit"
    }
    assert ("sparse", "basics", "epitome.py") in links
    assert not [link for link in links if link[0] != link[1] and LAYERS.get(link[1], EDGE) >= LAYERS[link[0]]]


def heavy_modules_after(code):
    heavy = {"matplotlib", "sklearn", "av", "OpenImageIO", "tifffile", "PIL", "ipywidgets", "numba"}
    script = f"import sys, epikit; {code}; print(*sys.modules)"
    return heavy & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_heavy_libraries_load_only_when_used():
    assert heavy_modules_after("epikit.read_image, epikit.write_video, epikit.psnr") == set()
    assert heavy_modules_after("epikit.samples.image('text')") == {"OpenImageIO", "PIL"}


def test_kernels_return_no_array():
    """numba wraps one with Python code, where a pending interrupt becomes a SystemError."""
    returns = {
        ast.unparse(node.returns)
        for file in (ROOT / "epikit").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.FunctionDef)
        and {"kernel", "exact", "uncounted"} & set(map(ast.unparse, node.decorator_list))
    }
    assert returns == {"None", "int", "float"}
