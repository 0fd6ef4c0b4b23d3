"""What is known of code that isn't the learner's: what it alters, costs, and needs to run."""

import sys
from enum import Flag, auto

import numpy as np

PROVIDED = frozenset({"numpy", "scipy", "voicekit", *sys.stdlib_module_names})


class Cost(Flag):
    NONE = 0
    SLOW = auto()  # it may take long, or draw
    READS_FILES = auto()
    KERNEL_ONLY = auto()  # it can't run in the sandbox


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Graders may lack these, but a kernel that was told to import one very likely had it.
COMMON = _words("""
    IPython bokeh ipywidgets jax librosa matplotlib numba pandas plotly polars pydub rich seaborn
    sklearn sounddevice soundfile sympy tensorflow torch torchaudio tqdm transformers
""")
# Functions and methods, by their last name. These alter their object or their first argument.
ALTERING = _words("""
    add append appendleft clear discard extend extendleft insert pop popitem popleft remove reverse
    rotate setdefault sort update subtract difference_update intersection_update move_to_end
    symmetric_difference_update fill resize put shuffle copyto place putmask fill_diagonal at
    heappush heappop heapify heapreplace heappushpop insort insort_left insort_right
    setattr delattr setitem delitem iadd __setitem__ __setattr__ register cache_clear
""")
# These make a new object, though it may hold what the old one held.
COPYING = _words("""
    copy deepcopy list dict set tuple frozenset sorted array deque Counter defaultdict OrderedDict
    len sum range zeros ones zeros_like ones_like astype tolist union intersection difference
""")
# These give a library's own settings, not a copy.
SETTINGS = _words("getcontext getLogger")
# These run the functions that their object was given, as a thread's do.
RUNNING = _words("start join result")
# Their results are used up by reading.
ITERATORS = _words("iter map filter zip enumerate reversed open finditer")
# These are given functions, and don't call them.
_HOLDING = _words("partial wraps isinstance issubclass print help type id repr display setattr")
HARMLESS = (
    (
        _words(
            "get items keys values match search fullmatch findall finditer sub most_common display"
        )
        | {name for kind in (str, frozenset, np.ndarray) for name in dir(kind) if name[0] != "_"}
    )
    - ALTERING
    - {"setflags", "partition", "dump"}
)

# Packages whose functions alter nothing that they are given, but for those in ALTERING.
_CALCULATING = _words("builtins numpy scipy math statistics json re time pprint voicekit")
_SHOWING = ("matplotlib", "IPython", "ipywidgets", "voicekit.display")
_SLOW = _words("sleep timeit")
READING = _words("open load loadtxt read_text read_bytes")
_KERNEL_ONLY = (
    "autograder",
    "builtins.get_ipython",
    "builtins.input",
    "os.system",
    "socket",
    "subprocess",
    "urllib.request",
    # These read the course's recordings.
    "voicekit.calls",
    "voicekit.echo.scenes",
    "voicekit.endpointing.hard_calls",
    "voicekit.paths",
    "voicekit.simulation.simulate",
    "voicekit.simulation.simulate_many",
    "voicekit.turntaking.scenes",
)
_NUMPY_ARITHMETIC = _words("add subtract append insert resize sort")
_OWN_GENERATORS = _words("default_rng Generator RandomState Random SystemRandom SeedSequence")


def cost_of(origin: str) -> Cost:
    """Of calling it. An origin is a dotted name, such as "numpy.random.seed"."""
    if _within(origin, *_KERNEL_ONLY):
        return Cost.KERNEL_ONLY
    package, name = origin.partition(".")[0], origin.rpartition(".")[2]
    if package not in PROVIDED - {"voicekit"} or name in _SLOW:
        return Cost.SLOW
    return Cost.READS_FILES if name in READING else Cost.NONE


def alters_argument(origin: str) -> bool:
    package, name = origin.partition(".")[0], origin.rpartition(".")[2]
    return name in ALTERING and not (package == "numpy" and name in _NUMPY_ARITHMETIC)


def outputs_from(origin: str) -> int | None:
    """Where a NumPy function's arguments begin to be the arrays that it writes into."""
    package, _, name = origin.partition(".")
    function = vars(np).get(name) if package == "numpy" else None
    return function.nin if isinstance(function, np.ufunc) else None


def calls_back(origin: str, name: str) -> bool:
    """Whether the functions that it is given must be followed. voicekit only tries them out."""
    return name not in _HOLDING and not origin.startswith("voicekit")


def only_calculates(origin: str) -> bool:
    """Whether it has no effect on an answer, even when it is called for no result."""
    if origin.rpartition(".")[2].startswith("set"):
        return False
    return origin.partition(".")[0] in _CALCULATING or _within(origin, *_SHOWING)


def shared_generator(origin: str) -> str:
    """The module whose one random generator it uses, if any."""
    if origin.rpartition(".")[2] in _OWN_GENERATORS:
        return ""
    return next((module for module in ("random", "numpy.random") if _within(origin, module)), "")


def _within(origin: str, *modules: str) -> bool:
    return any(origin == module or origin.startswith(f"{module}.") for module in modules)
