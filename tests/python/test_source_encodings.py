"""Sources whose comments end in the byte of a backslash, by accident or on purpose."""

import contextlib

import kernlink as kl
import pytest

WORDS = [("shift_jis", "予定表"), ("shift_jis", "ソ"), ("big5", "成功"), ("gbk", "忠誠")]


def head(device):
    return (
        "__global__ void k(int* a)"
        if device.info().language == "cuda"
        else "__kernel void k(__global int* a)"
    )


def saved(path, text, encoding, line_end="\n"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    return path


def run(path, **options):
    return kl.Kernel.from_file(path, **options)([0]).a[0]


@pytest.mark.always
@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n"])
def test_a_double_byte_character_hides_no_line(each_device, tmp_path, line_end):
    included = ""
    for bit, (encoding, word) in enumerate(WORDS):
        assert word.encode(encoding).endswith(b"\\")
        saved(tmp_path / "inner" / f"{bit}.h", f"// {word}\n*a += {1 << bit};\n", encoding, line_end)
        included += f'#include "{bit}.h"\n'
    saved(tmp_path / "inner" / "all.h", included, "ascii")
    body = '*a = 16; // 機能\n*a += 32;\n#include "inner/all.h"\n'
    assert run(saved(tmp_path / "k.txt", f"{head(each_device)} {{\n{body}}}", "shift_jis", line_end)) == 63


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("encoding", "comment"), [("utf-8", "性能 "), ("shift_jis", "性能 ")])
def test_a_real_backslash_continues_a_comment_and_a_macro(each_device, tmp_path, encoding, comment, line_end):
    source = f"""#define ADD /* {comment} */ \\
        *a += 1;
        // {comment}\\
        {head(each_device).replace(" k(", " hidden(")} {{}}
        {head(each_device)} {{ ADD // {comment}\\
          *a += 2;
        }}"""
    assert run(saved(tmp_path / "k.txt", source, encoding, line_end)) == 1


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp932", "ﾃｽﾄ表"), ("utf-8", "性能\\"), ("ascii", "C:\\temp\\")]
)
def test_any_other_word_that_would_swallow_a_line_is_refused(cpu, tmp_path, encoding, word):
    with pytest.raises(kl.ArgumentError, match=r"k\.cu:2: .*next line"):
        run(saved(tmp_path / "k.cu", f"{head(cpu)} {{\n// {word}\n*a = 1;\n}}", encoding))


def test_what_may_be_either_is_refused_by_line(cpu, tmp_path):
    source = head(cpu) + " {\n// ﾃﾞﾊﾞｯｸﾞ表\n%s\n*a = 1;\n}"
    with pytest.raises(kl.ArgumentError, match=r"k\.cu:2: .*UTF-8"):
        run(saved(tmp_path / "k.cu", source % "*a = 2;", "shift_jis"))
    assert run(saved(tmp_path / "k.cu", source % "// Nothing is at stake here.", "shift_jis")) == 1


@pytest.mark.parametrize(
    ("start", "options"),
    [
        ('#define NAME "part.h"\n#include NAME\n', {}),
        ("#define QUOTED(x) #x\n#include QUOTED(part.h)\n", {}),
        ("#include NAME\n", {"defines": {"NAME": "<part.h>"}}),
        ("", {"options": ["--pre-include=part.h"]}),
    ],
)
def test_a_header_that_the_compiler_finds_by_itself_is_refused_by_line(each_device, tmp_path, start, options):
    saved(tmp_path / "part.h", "\n// 性能\n#define FAST\n", "shift_jis")
    with pytest.raises(kl.ArgumentError, match=r"part\.h:2: .*UTF-8"):
        run(saved(tmp_path / "k.txt", start + head(each_device) + " {}", "ascii"), **options)


def test_cpu_ends_a_comment_where_nvrtc_does(cpu, tmp_path):
    path = saved(
        tmp_path / "k.cu", head(cpu) + " { // C:\\data\\ \n*a = 7771; // 表\n*a += 6;\n}", "shift_jis"
    )
    assert run(path) == 7777
    with contextlib.suppress(kl.DeviceError):  # There may be no NVRTC.
        assert "7777" in kl.Kernel.from_file(path).compile_for("sm_90").ptx
