"""Where the tests' files are."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
REFERENCE = ROOT / "tests" / "reference"
