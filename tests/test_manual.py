import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]


def examples(page):
    return "\n".join(
        re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    )


PAGES = [
    page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if examples(page)
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile(examples(page), page, "exec"), {})
    plt.close("all")
