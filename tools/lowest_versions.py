"""Prints pip constraints that pin each dependency, and those of the named extras, at the lowest version allowed."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
extras = (requirement for extra in sys.argv[1:] for requirement in project["optional-dependencies"][extra])
for requirement in (*project["dependencies"], *extras):
    lowest = re.match(r"([\w.-]+)>=([\d.]+)", requirement) or sys.exit(f"{requirement} has no lowest version")
    print(f"{lowest[1]}=={lowest[2]}")
