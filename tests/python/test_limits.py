"""Each refusal of docs/limits.md, in a process with little memory and time."""

SCRIPT = """
import resource, struct, time, zlib
import kernlink as kl, numpy as np

kl.set_default_device("cpu")
one = kl.load([1.0])
terms = dict(spot=1, expiry=1, rate=0, volatility=0.2)
tunable = kl.Kernel("__global__ void k(double* a) { a[0] = A + B; }")
column, row = kl.sparse.load(np.ones((50000, 1))), kl.sparse.load(np.ones((1, 50000)))


def file(name, start, size=None):
    with open(name, "wb") as stream:
        stream.write(start)
        stream.truncate(size or len(start))
    return name


def png(side):
    head = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    chunks = [head, b"IDAT" + zlib.compress(b""), b"IEND"]
    framed = (struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one)) for one in chunks)
    return file("a.png", b"\\x89PNG\\r\\n\\x1a\\n" + b"".join(framed))


CASES = [
    ("32 axes", lambda: kl.zeros([1] * 33)),
    ("2^56", lambda: kl.zeros((2**32, 2**32))),
    ("200", lambda: kl.map("(" * 10**6 + "a" + ")" * 10**6, a=one)),
    ("200", lambda: kl.map("-" * 10**6 + "a", a=one)),
    ("200", lambda: kl.map("a" + " ** a" * 10**5, a=one)),
    ("1000", lambda: kl.fold("a" + " + b" * 10**4, 0, one)),
    ("1000", lambda: kl.finance.simulate("spot" + " + spot" * 10**4, **terms)),
    ("32", lambda: kl.finance.simulate("spot", variables={f"v{n}": 1 for n in range(33)}, **terms)),
    ("65536", lambda: kl.finance.price("american", "put", strike=1, steps=10**9, **terms)),
    ("2147483646", lambda: kl.histogram(one, 2**31)),
    ("2147483646", lambda: column @ row),
    ("2147483647", lambda: kl.broadcast_to(one, (2, 2**31)) @ kl.broadcast_to(one, (2**31, 2))),
    ("64.0 MiB", lambda: kl.Kernel.from_file(file("a.cu", b"__global__", 2**40))),
    ("4096", lambda: tunable.tune(one, defines={"A": range(5000), "B": range(5000)})),
    ("limit", lambda: kl.Texture.allocate("uint8", (2**20, 2**20))),
    ("1024", lambda: kl.Kernel("__global__ void k(double* a) {}")(one, block=2048)),
    ("1073741824", lambda: kl.read(file("a.pgm", b"P5 40000 40000 255 ", 2**31))),
    ("1073741824", lambda: kl.read(png(40000))),
    ("1 MiB", lambda: kl.read(file("a.pgm", b"P5 #", 2**31))),
    ("more after", lambda: kl.read(file("a.pgm", b"P5 1 1 255 ", 2**31))),
    ("truncated", lambda: kl.read(png(30000))),
    ("2.0 GiB", lambda: kl.read(file("a.jpg", b"\\xff\\xd8\\xff", 2**32))),
    ("1.0 MiB", lambda: kl.read(file("a.npy", b"\\x93NUMPY\\2\\0" + struct.pack("<I", 2**31), 2**32))),
    ("268435456", lambda: kl.read(file("a.svg", b"<svg", 2**32))),
    ("1 GiB", lambda: kl.read(file("a.csv", b"1,2", 2**32))),
]
with open("/proc/self/status") as status:
    data = next(int(line.split()[1]) for line in status if line.startswith("VmData")) << 10
resource.setrlimit(resource.RLIMIT_DATA, (data + (512 << 20),) * 2)
for words, call in CASES:
    start = time.process_time()
    try:
        print("no refusal for", words, type(call()))
    except kl.Error as error:
        if words not in str(error) or isinstance(error, kl.OutOfMemory) or time.process_time() - start > 2:
            print(words, time.process_time() - start, str(error)[:300])
print(len(CASES))
"""


def test_each_refusal_is_quick_and_names_its_limit(python):
    assert python(SCRIPT) == "25\n"
