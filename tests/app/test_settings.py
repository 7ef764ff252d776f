"""Checks the figures that docs/settings.md quotes."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pandas as pd
from pytest import approx

PAGE = Path(__file__).resolve().parents[2] / "docs/settings.md"


def test_the_examples_find_what_the_page_says(program, shared, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    script = "".join(blocks).replace("../shared/signals", shlex.quote(str(shared)))
    environment = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, check=True)

    def strongest(name):
        return pd.read_csv(tmp_path / name).sort_values("energy", ascending=False, ignore_index=True)

    spindles = strongest("spindles.csv")[:2]
    assert list(spindles.time_s) == approx([13.4, 3.7], abs=0.1)
    assert list(spindles.frequency_hz) == approx([12.1, 12.8], abs=0.1)
    bat = strongest("bat.csv")[:6]
    assert bat.frequency_hz[0] == approx(107e3, abs=1e3)
    assert [bat.chirp_hz_per_s.min(), bat.chirp_hz_per_s.max()] == approx([-11e6, 11e6], rel=0.2)
    movements = strongest("breathing.csv")[:2].sort_values("time_s")
    assert [*movements.time_s, *movements.frequency_hz] == approx([4.8, 13.4, -0.9, -1.2], abs=0.3)
    strain = strongest("merger.csv")[:2]
    assert list(strain.time_s) == approx([16.42, 16.38], abs=0.015)
    assert list(strain.frequency_hz) == approx([130, 50], rel=0.2)
