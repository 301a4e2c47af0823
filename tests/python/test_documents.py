"""What a Python user reads: docstrings, stubs, the manual's examples and the notebook."""

import inspect
import re
from pathlib import Path

import kernlink as kl
import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
# On these pages each example goes on from the one before it. Elsewhere each stands alone.
WALKS = [ROOT / "docs/tour.md", *GUIDES]


def blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


EXAMPLES = {
    f"{page.stem}-{number}": block
    for page in PAGES
    if page not in WALKS
    for number, block in enumerate(blocks(page))
}


def public(owner):
    for name in getattr(owner, "__all__", None) or vars(owner):
        value = getattr(owner, name)
        is_numpys = str(getattr(value, "__module__", getattr(value, "__name__", ""))).startswith("numpy")
        # This class has each function's text in place of its own.
        if value is kl.ufunc:
            yield from public(value)
        elif not name.startswith("_") and not isinstance(value, kl.DType | float | None) and not is_numpys:
            yield name, value
            if (inspect.isclass(value) or inspect.ismodule(value)) and value not in (kl.testing, kl.typing):
                assert getattr(value, "__module__", value.__name__).startswith("kernlink"), name
                yield from public(value)


def test_everything_public_has_a_docstring():
    prose = {
        name: re.sub(rf"(?m)^{name}\(.*$", "", inspect.getdoc(value) or "").strip()
        for name, value in public(kl)
    }
    assert len(prose) > 150 and [name for name, text in prose.items() if not text] == []


def test_the_reference_is_current(python):
    assert python((ROOT / "scripts/reference.py").read_text()) == (ROOT / "docs/reference.md").read_text()


def test_the_table_of_names_is_current(python):
    folder = ROOT / "scripts/declarations"
    table = python(
        f"import sys; sys.dont_write_bytecode = True; sys.path.append({str(folder)!r}); import name_table"
    )
    assert f"\n\n{table}\n" in (ROOT / "docs/cupy.md").read_text()


def test_every_link_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, path, anchor)


def test_a_type_checker_follows_a_users_program(python, tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "user.py").write_text(
        "import kernlink as kl\n"
        "a = kl.load([1.0], kl.float32, device='cpu')\n"
        "reveal_type(kl.sum(kl.add(2, a[::2] * 2)).info().shape)\n"
        "kl.zeros(3, precision='half')\n"
    )
    report = python("import mypy.api; print(mypy.api.run(['--strict', 'user.py'])[0])")
    assert re.search(r"user.py:3: note: .*tuple\[(builtins\.)?int, \.\.\.\]", report), report
    assert "user.py:4: error" in report and "Found 1 error" in report, report


def test_the_pytest_example_passes(python, tmp_path):
    (kernels,) = re.findall(r"```cuda\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.DOTALL)
    (tmp_path / "smooth.cu").write_text(kernels)
    (tmp_path / "test_smooth.py").write_text(EXAMPLES["testing-0"])
    assert "2 passed" in python("import pytest; pytest.main(['-q'])")


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "testing-0"])
def test_a_python_example_prints_what_it_says(python, name):
    expected = re.findall(r"# prints (.*)", EXAMPLES[name])
    assert expected and python(EXAMPLES[name]).splitlines() == expected


@pytest.mark.parametrize("page", WALKS, ids=lambda page: page.stem)
def test_a_walk_prints_what_it_says_and_draws_its_pictures(python, page, tmp_path):
    program = "".join(blocks(page))
    if "matplotlib" in program:
        # The first import on a machine lists its fonts, and may say so on stderr.
        pytest.importorskip("matplotlib.font_manager")
    expected = re.findall(r"# prints (.*)", program)
    assert expected and python(program).splitlines() == expected
    pictures = re.findall(r"images/([\w-]+\.png)", page.read_text())
    assert pictures or page not in GUIDES
    assert [name for name in pictures if not (tmp_path / name).exists()] == []


def test_the_tour_runs_and_its_slider_blends(monkeypatch, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("PYTHONPATH", str(Path(kl.__file__).parent.parent), prepend=":")
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    check = """for t, end in ((0.0, rings), (1.0, fractal)):
    slider.children[0].value = t
    assert np.abs(slider.result.get() - end.get()).max() < 1e-6"""
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    client = nbclient.NotebookClient(notebook, timeout=120)
    # Its stand-in for a front end's output widget stalls the kernel until the timeout.
    client.widget_registry = {}
    client.execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
