"""`kernlink cc`, and the programs that it builds."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCES = Path(__file__).parent / "programs"
(SAXPY,) = re.findall(r"```cuda\n(.*?)```", (ROOT / "docs/programs.md").read_text(), re.DOTALL)
HAS_LLVM = any(shutil.which(f"clang++-{version}") for version in range(15, 40))


def start(kernlink, *words, **variables):
    return subprocess.run(
        list(map(str, words)),
        cwd=kernlink.folder,
        env=kernlink.environment | variables,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def built(kernlink, *words):
    kernlink("cc", *(SOURCES / each if (SOURCES / each).exists() else each for each in words), "-o", "built")
    return kernlink.folder / "built"


def test_launches_variables_and_several_files(kernlink):
    done = start(kernlink, built(kernlink, "-rdc=true", "-O2", "language.cu", "other.cu", "plain.cpp"))
    assert (done.stdout, done.stderr) == ("passed\n", "")


def test_device_code_in_an_archive_and_a_default_stream_for_each_thread(kernlink):
    (kernlink.folder / "twice.cu").write_text("__device__ int twice(int x) { return 2 * x; }\n")
    (kernlink.folder / "main.cu").write_text(
        """__device__ int twice(int);
        __managed__ int value = 3;
        __global__ void grow() { value = twice(value); }
        int main() {
          cudaGraph_t graph;
          cudaGraphExec_t ready;
          cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
          grow<<<1, 1>>>();
          cudaStreamEndCapture(cudaStreamPerThread, &graph);
          cudaGraphInstantiate(&ready, graph, cudaGraphInstantiateFlagUseNodePriority);
          cudaGraphLaunch(ready, 0), cudaGraphLaunch(ready, 0), cudaDeviceSynchronize();
          return value;
        }"""
    )
    kernlink("cc", "-rdc=true", "-lib", "twice.cu", "-o", "libtwice.a")
    program = built(kernlink, "-rdc=true", "--default-stream", "per-thread", "main.cu", "-L.", "-ltwice")
    assert start(kernlink, program).returncode == 12


@pytest.mark.parametrize("variables", [{}, {"KERNLINK_CLANG": "none"}, {"KERNLINK_CHECK": "1"}], ids=str)
@pytest.mark.parametrize("name", ["warps.cu", "pointers.cu", "ptx.cu"])
def test_warp_idioms_calls_through_pointers_and_ptx(kernlink, name, variables):
    done = start(
        kernlink, built(kernlink, name), *["out of range"] * (HAS_LLVM and not variables), **variables
    )
    assert (done.stdout, done.stderr) == ("passed\n", "")


def test_the_runtime(kernlink):
    done = start(kernlink, built(kernlink, "runtime.cu"), *["out of range"] * HAS_LLVM)
    assert done.stdout == "passed\n"
    assert "add: an illegal memory access; run with KERNLINK_CHECK=1" in done.stderr


def test_the_libraries(kernlink):
    assert start(kernlink, built(kernlink, "libraries.cu", "-lcublas", "-lcufft,curand")).stdout == "passed\n"


@pytest.mark.parametrize("name", ["graphs.cu", "solvers.cu"])
def test_graphs_pools_and_solvers_are_sound_in_a_checked_run(kernlink, name):
    program = built(kernlink, name, "-lcusparse", "-lcusolver")
    for done in (start(kernlink, program), start(kernlink, program, KERNLINK_CHECK="1")):
        assert (done.returncode, done.stdout) == (0, "passed\n"), done.stderr


def test_the_driver_api_and_nvrtc(kernlink):
    kernlink("cc", "-ptx", SOURCES / "module.cu")
    done = start(kernlink, built(kernlink, "driver.cpp", "-lcuda", "-lnvrtc"), "module.ptx")
    assert done.stdout == "passed\n", done.stderr


def test_thrusts_memory_is_known_to_a_checked_run(kernlink):
    if "install Thrust" in kernlink.attempt("cc", SOURCES / "thrust.cu").stderr:
        pytest.skip("Thrust's headers are absent")
    done = start(kernlink, "./a.out", KERNLINK_CHECK="1")
    assert (done.returncode, done.stdout) == (0, "passed\n"), done.stderr


@pytest.fixture
def faulty(kernlink, cache):
    path = cache / "faults"
    if not path.exists():
        kernlink("cc", SOURCES / "faults.cu", "-o", path)
    return lambda fault, **variables: start(kernlink, path, fault, **variables)


def line_of(comment):
    lines = (SOURCES / "faults.cu").read_text().splitlines()
    return f"faults.cu:{1 + next(at for at, line in enumerate(lines) if line.endswith('// ' + comment))}"


@pytest.mark.parametrize(
    ("fault", "account", "error"),
    [
        ("overrun", "writes `values[256]`, but it has 256 elements", "cudaSuccess"),
        ("indirect", "writes byte 1024 of an allocation", "cudaSuccess"),
        ("race", "writes `flags[0]`, which thread (0, 0, 0)", "cudaSuccess"),
        ("unset", "reads `values[3]`, which was never written", "cudaSuccess"),
        ("assert", "assertion `threadIdx.x < limit` failed", "cudaErrorAssert"),
        ("copy", "the destination has 1200 bytes from byte 0 of an allocation of 1024", "cudaSuccess"),
        ("blank", "nothing has written the source's 16 bytes", "cudaSuccess"),
        ("free", "not the start of an allocation", "cudaSuccess"),
    ],
)
def test_a_checked_run_names_a_fault_once_with_its_line(faulty, fault, account, error):
    done = faulty(fault, KERNLINK_CHECK="1")
    assert (done.returncode, done.stdout, done.stderr.count(account)) == (1, error + "\n", 1), done.stderr
    assert line_of(fault) in done.stderr.splitlines()[0]


def test_freed_memory_leaks_and_a_sound_run(faulty):
    assert faulty("stale", KERNLINK_CHECK="1").stdout == "cudaErrorIllegalAddress\n"
    leak, sound = faulty("leak", KERNLINK_CHECK="1"), faulty("none", KERNLINK_CHECK="1")
    assert re.fullmatch(rf"kernlink: leak at .*{line_of('allocation')}: 1.0 KiB .*\n", leak.stderr)
    assert (leak.returncode, sound.returncode, sound.stderr) == (0, 0, "")


def test_uncoalesced_accesses_are_reported(faulty):
    report = faulty("strided", KERNLINK_ACCESSES="1").stderr
    assert f"{line_of('strided')}: a warp's write to `values` takes 32 sectors of 32 bytes, where 4" in report
    assert faulty("none", KERNLINK_ACCESSES="1").stderr == ""


def test_make_with_a_toolkit_a_shared_library_and_only_gcc(kernlink):
    folder = kernlink.folder
    kernlink("cc", "--toolkit", "tool kit")
    (folder / "saxpy.cu").write_text('#include "name.h"\n' + SAXPY)
    (folder / "name.h").write_text('extern "C" int entry();\n#define main entry\n')
    (folder / "main.c").write_text(
        "#include <cuda_runtime.h>\nint entry(void);\nint main(void) { return entry() + cudaSetDevice(0); }\n"
    )
    (folder / "Makefile").write_text(
        "all:\n\t$(NVCC) -O2 -arch=sm_90 -gencode arch=compute_80,code=sm_80 --use_fast_math -lineinfo"
        " -std=c++14 -Xcompiler -fPIC,-Wall -MMD -c saxpy.cu\n"
        "\t'tool kit/bin/nvcc' -shared saxpy.o -lcudart -o libsaxpy.so\n"
        "\tgcc main.c '-Itool kit/include' '-Ltool kit/lib64' ./libsaxpy.so -lcudart\n"
    )
    made = start(kernlink, "make", "-s", f"NVCC={kernlink.path} cc", KERNLINK_CLANG="none")
    assert (made.returncode, made.stderr) == (0, "")
    assert (folder / "saxpy.d").read_text().split() == ["saxpy.o:", "saxpy.cu", "name.h"]
    # Neither the source nor the cache is needed afterwards.
    (folder / "saxpy.cu").unlink()
    assert start(kernlink, "./a.out", KERNLINK_CACHE_DIR=os.devnull).stdout == "y[999] = 2001\n"
    assert "has other files in it" in kernlink.error(1, "cc", "--toolkit", ".")


def test_cmakes_cuda_language_takes_the_toolkit(kernlink):
    kernlink("cc", "--toolkit", "toolkit")
    (kernlink.folder / "saxpy.cu").write_text(
        SAXPY + "__device__ int first() { extern __shared__ int all[]; return all[0]; }"
    )
    (kernlink.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(saxpy LANGUAGES CXX CUDA)\n"
        "find_package(CUDAToolkit REQUIRED)\nadd_executable(saxpy saxpy.cu)\n"
        "set_target_properties(saxpy PROPERTIES CUDA_SEPARABLE_COMPILATION ON)\n"
        "target_link_libraries(saxpy CUDA::cublas)\n"
    )
    for words in (["-B", "made"], ["--build", "made"]):
        done = start(kernlink, "cmake", *words, CUDACXX=str(kernlink.folder / "toolkit/bin/nvcc"))
        assert done.returncode == 0, done.stdout + done.stderr
    assert start(kernlink, "made/saxpy").stdout == "y[999] = 2001\n"


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is absent")
def test_gdb_shows_a_kernels_variables(kernlink):
    (kernlink.folder / "saxpy.cu").write_text(SAXPY)
    # The quick run's compiler always optimises.
    kernlink.environment.pop("KERNLINK_CXX", None)
    kernlink("cc", "-g", "-G", "saxpy.cu", "-o", "saxpy")
    session = re.search(r"\$ gdb saxpy\n(.*?)```", (ROOT / "docs/programs.md").read_text(), re.DOTALL)[1]
    commands = [word for line in re.findall(r"\(gdb\) (.*)", session) for word in ("-ex", line)]
    shown = start(kernlink, "gdb", "-batch", "-nx", *commands, "saxpy")
    assert re.findall(r"\$\d = .*", shown.stdout) == re.findall(r"\$\d = .*", session), shown.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("__global__ void k(int* a) {\n\n  *a = absent;\n}", r"bad.cu:3:\d+: error: .*absent"),
        (
            "__global__ void k() {\n}\nint main() { k<<<1,\n1>>>();\ncudaGraphicsMapResources(0); }",
            "bad.cu:5:.*cudaGraphicsMap",
        ),
        ("__global__ void k() {}\nint main() { k<<<1, 1>>(); }", "bad.cu:2: error: a launch is written"),
        ("int count;\n__global__ void k() { ++count; }", "uses the host's variable `count`"),
        ("__device__ int f();\n__global__ void k(int* a) { *a = f(); }", r"`f\(\)` is used.*-rdc=true"),
        ("#include <cudnn.h>", "cudnn.h, which kernlink cc does not have"),
    ],
)
def test_errors_name_their_cause_and_leave_no_object(kernlink, source, message):
    (kernlink.folder / "bad.cu").write_text(source)
    assert re.search(message, kernlink.error(1, "cc", "-c", "bad.cu"))
    assert not (kernlink.folder / "bad.o").exists()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["-optix-ir", "a.cu"], 2, "`-optix-ir` asks for a GPU's code"),
        (["--frobnicate", "a.cu"], 2, "`--frobnicate` is not supported"),
        (["a.cu", "-o"], 2, "`-o` needs a value"),
        (["a.cu", "-o", "a.cu"], 2, "would write over the input"),
        (["absent.cu"], 1, "there is no file `absent.cu`"),
        ([], 2, "no input file"),
    ],
)
def test_refusals(kernlink, words, status, message):
    (kernlink.folder / "a.cu").write_text("int main() {}")
    assert message in kernlink.error(status, "cc", *words)
