"""`python -m docs.site [FOLDER]` builds the static site, in _site/ unless told otherwise."""

import sys
from pathlib import Path

from autograder.catalog import find_lab, lab_names
from autograder.masters import source_notebooks
from docs.site.build import ROOT, build

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "_site"
build(folder, {name: source_notebooks(find_lab(name)) for name in lab_names()})
print(f"Open {folder / 'index.html'}")
