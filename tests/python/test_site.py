"""The manual as a site: it builds with no warning, and a broken link would be one."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("mkdocs")
ROOT = Path(__file__).resolve().parents[2]


def build(project, site):
    command = [sys.executable, "-B", "-m", "mkdocs", "build", "--strict", "--site-dir", site]
    return subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=300)


def test_the_site_builds_with_the_files_that_it_links_to(tmp_path):
    done = build(ROOT, tmp_path)
    assert done.returncode == 0, done.stderr
    assert 'href="repository/examples/gallery/pi.py.html"' in (tmp_path / "gallery.html").read_text()
    assert "darts" in (tmp_path / "repository/examples/gallery/pi.py.html").read_text()
    assert (tmp_path / "repository/CHANGELOG.html").exists()


def test_only_links_that_github_could_not_follow_fail_the_build(tmp_path):
    for folder in ("docs", "scripts"):
        (tmp_path / folder).mkdir()
    shutil.copy(ROOT / "scripts/site_hooks.py", tmp_path / "scripts")
    settings, _ = (ROOT / "mkdocs.yml").read_text().split("\nnav:")
    (tmp_path / "mkdocs.yml").write_text(settings)
    (tmp_path / "NOTES.md").write_text("# Notes\n\n[back](docs/index.md#c--µs)\n")
    (tmp_path / "docs/index.md").write_text(
        "# C++ & `µs`\n\n[good](../NOTES.md#notes) [bad](../NOTES.md#absent) [bad](../absent.py)\n"
    )
    done = build(tmp_path, tmp_path / "site")
    warnings = [line for line in done.stderr.splitlines() if line.startswith("WARNING")]
    assert done.returncode != 0 and len(warnings) == 2, done.stderr
    assert all("absent" in warning for warning in warnings)
