"""Makes every Nth call of the wide benchmark on `cuda`, and prints those whose kernels the driver refuses."""

import sys
import warnings

import kernlink as kl
from everyday.calls import CALLS
from everyday.drawn import Drawn
from everyday.library import Library
from everyday.measure import inputs_of

warnings.simplefilter("ignore")
seed, step = map(int, sys.argv[1:])
for number, call in list(enumerate(CALLS))[seed % step :: step]:
    drawn = Drawn([seed, number], 1 << 20)
    try:
        Library("kernlink", inputs_of(call, drawn), drawn.view).result(call.text)
    except (kl.CompileError, kl.DeviceError) as error:
        if "does not load" not in str(error):
            print(call.text, error, flush=True)
    except (kl.Error, ArithmeticError, LookupError, ValueError):
        # No kernel runs, so the counts and flags that a call reads back are nonsense.
        pass
print(kl.kernel_stats().launches > 0)
