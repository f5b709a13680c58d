"""Print the dependencies and extras for pip. With --oldest, each is held to its stated minimum."""

import sys
import tomllib
from itertools import chain
from pathlib import Path

text = (Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8")
project = tomllib.loads(text)["project"]
for requirement in chain(project["dependencies"], *project["optional-dependencies"].values()):
    name, minimum = requirement.split(">=")
    print(f"{name}=={minimum}" if "--oldest" in sys.argv else requirement)
