"""The copyright notices and licences of all that a wheel holds of other projects."""

import importlib.metadata
import platform
import re
import shutil
import subprocess
from pathlib import Path

# Debian's packages of the headers and archives that are compiled in.
COMPILED_IN = [
    "libboost-context-dev",
    "libcli11-dev",
    "libfmt-dev",
    "libpugixml-dev",
    "libvkfft-dev",
    "libxxhash-dev",
    "nlohmann-json3-dev",
    "opencl-c-headers",
]
INTRODUCTION = """This wheel holds the projects below, whose notices lie beside this file.
The shared libraries are in kernlink.libs, and may be replaced there. They differ from their packages' files
only in their names and search paths. They come from {system},
where `apt-get source NAME=VERSION` fetches the source of each. DUCC is used under the BSD licence.
The file libjbig is Kernlink's own stand-in, and holds nothing of JBIG-KIT.

"""


def ask_dpkg(*words: str) -> str:
    return subprocess.run(["dpkg-query", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def system_packages(tree: Path) -> list[str]:
    """Those that auditwheel took libraries from, and those that are compiled in."""
    packages = set(COMPILED_IN)
    for path in (tree / "kernlink.libs").iterdir():
        # auditwheel puts a hash into each name.
        name = re.sub(r"-[0-9a-f]{8}\.", ".", path.name)
        if name not in ("libjbig.so.0", "libscipy_openblas.so"):
            packages.add(ask_dpkg("--search", f"*-linux-gnu/{name}").split(":")[0])
    return sorted(packages)


def add_system_notice(package: str, folder: Path) -> str:
    notice = Path("/usr/share/doc", package, "copyright").read_text()
    (folder / f"{package}.txt").write_text(notice)
    for name in re.findall(r"/usr/share/common-licenses/([\w.+-]*\w)", notice):
        if (licence := Path("/usr/share/common-licenses", name)).exists():
            shutil.copyfile(licence, folder / "common-licenses" / name)
    version = ask_dpkg("--show", "--showformat=${Version} ", package).split()[0]
    return f"{package}={version}"


def add_python_notice(package: str, folder: Path) -> str:
    files = [file for file in importlib.metadata.files(package) or [] if file.name.startswith("LICENSE")]
    if not files:
        raise SystemExit(f"{package} has no file of its licence")
    (folder / f"{package}.txt").write_text("\n\n".join(file.read_text() for file in files))
    return f"{package}=={importlib.metadata.version(package)}"


def add_header_notice(project: str, header: Path, folder: Path) -> str:
    text = header.read_text()
    (folder / f"{project}.txt").write_text(text[: text.index("#ifndef")])
    return project


def write_notices(tree: Path, build: Path) -> None:
    (information,) = tree.glob("*.dist-info")
    folder = information / "licenses"
    (folder / "common-licenses").mkdir(parents=True)
    lines = [add_system_notice(package, folder) for package in system_packages(tree)]
    lines += [add_python_notice(package, folder) for package in ("nanobind", "scipy-openblas32")]
    (ducc,) = (build / "ducc").glob("ducc0-*[0-9]")
    lines.append(add_header_notice(ducc.name, ducc / "src/ducc0/fft/fft1d_impl.h", folder))
    robin_map = importlib.metadata.distribution("nanobind").locate_file("nanobind/ext/robin_map")
    lines.append(add_header_notice("robin-map", Path(str(robin_map), "include/tsl/robin_map.h"), folder))
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    (folder / "NOTICE.txt").write_text(INTRODUCTION.format(system=system) + "\n".join(lines) + "\n")
