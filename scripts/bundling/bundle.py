"""Makes a manylinux wheel of one that uses the system's libraries: bundle.py WHEEL BUILD_FOLDER OUT_FOLDER"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import auditwheel.main
import auditwheel.policy
import scipy_openblas32
from auditwheel.libc import Libc
from notices import write_notices

HERE = Path(__file__).resolve().parent
# manylinux takes these for granted, but a server or a container often lacks them.
OFTEN_ABSENT = ("libX", "libglib", "libgobject")


def run(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def only_file(folder: Path) -> Path:
    (path,) = folder.iterdir()
    return path


def unpacked(wheel: Path, folder: Path) -> Path:
    run(sys.executable, "-m", "wheel", "unpack", wheel, "--dest", folder)
    return only_file(folder)


def packed(tree: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    print(run(sys.executable, "-m", "wheel", "pack", tree, "--dest-dir", folder), end="")


def opened_libraries() -> dict[str, str]:
    """The name by which the library opens each at run time, and the file that is bundled for it."""
    icu = run("pkg-config", "--modversion", "icu-uc").split(".")[0]
    names = ["libtiff.so.6", "liblcms2.so.2", f"libicuuc.so.{icu}", "librsvg-2.so.2", "libglib-2.0.so.0"]
    names.append("libhwy_contrib.so.1")
    return {name: name for name in names} | {"libopenblas.so.0": "libscipy_openblas.so"}


def add_openers(tree: Path) -> None:
    """auditwheel follows only links, so each library that is opened gets an empty one that links it."""
    folder = tree / "kernlink/lib/bundled"
    folder.mkdir()
    for name, file in opened_libraries().items():
        run(
            *("cc", "-shared", "-xc", os.devnull, "-o", folder / f"open-{name}", "-Wl,--no-as-needed"),
            *(f"-L{scipy_openblas32.get_lib_dir()}", f"-l:{file}"),
        )


def repair(wheel: Path, scratch: Path, folder: Path) -> None:
    run(
        "cc",
        "-shared",
        "-fPIC",
        "-Wl,-soname,libjbig.so.0",
        HERE / "no_jbig.c",
        "-o",
        scratch / "libjbig.so.0",
    )
    os.environ["AUDITWHEEL_LD_LIBRARY_PATH"] = f"{scratch}:{scipy_openblas32.get_lib_dir()}"

    # auditwheel has no option to bundle more than its policies ask.
    files = auditwheel.policy._POLICY_JSON_MAP
    policies = json.loads(files[Libc.GLIBC].read_text())
    for policy in policies:
        policy["lib_whitelist"] = [
            name for name in policy["lib_whitelist"] if not name.startswith(OFTEN_ABSENT)
        ]
    files[Libc.GLIBC] = scratch / "policies.json"
    files[Libc.GLIBC].write_text(json.dumps(policies))

    sys.argv = [
        "auditwheel",
        "repair",
        "--zip-compression-level",
        "0",
        "--wheel-dir",
        str(folder),
        str(wheel),
    ]
    if status := auditwheel.main.main():
        sys.exit(status)


def main() -> None:
    wheel, build, out = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tree = unpacked(wheel, scratch / "plain")
        add_openers(tree)
        packed(tree, scratch / "linked")
        repair(only_file(scratch / "linked"), scratch, scratch / "repaired")
        tree = unpacked(only_file(scratch / "repaired"), scratch / "whole")
        write_notices(tree, build)
        packed(tree, out)


if __name__ == "__main__":
    main()
