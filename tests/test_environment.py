import tomllib
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]


def test_the_conda_environment_lists_what_pip_would_install_from_conda_forge_alone():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    environment = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))
    *packages, from_pip = environment["dependencies"]
    assert environment["channels"] == ["conda-forge", "nodefaults"]
    assert from_pip == {"pip": ["--editable ."]}
    assert {package.replace("matplotlib-base", "matplotlib") for package in packages} == {
        f"python{project['requires-python']}",
        "pip",
        *project["dependencies"],
        *project["optional-dependencies"]["test"],
    }
