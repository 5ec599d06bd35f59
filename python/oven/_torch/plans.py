"""All of a launch that is not an operand of its operator. A graph has it as a string.

The string finds the live objects in the process that made it. It also holds their pickle, if they
have one, so that an exported program runs elsewhere. Graphs hold no code of a kernel, so those that
PyTorch has cached cannot be out of date.
"""

import base64
import pickle
import threading
import uuid
import zlib

from .._constexprs import Fingerprint
from .._kernel import Kernel
from .accesses import accesses
from .launch import Launch
from .operands import READ, WRITTEN, Lists, Operand

PROCESS = uuid.uuid4().hex


class Plan:
    def __init__(self, template: Launch) -> None:
        self.template = template
        self._checked: object = None
        """The kernel's source when it was last found to write only what the graph says."""

    def filled(self, lists: Lists) -> Launch:
        return self.template.map(lambda it: it.value(lists) if isinstance(it, Operand) else it)

    def run(self, lists: Lists) -> None:
        launch = self.filled(lists)
        if (source := launch.untuned._source()) is not self._checked:
            if accesses(launch).written & {id(it) for it in lists[READ]} - {
                id(it) for it in lists[WRITTEN]
            }:
                raise RuntimeError(
                    f"{launch.name} has changed since it was traced, and writes a tensor that it "
                    "did not write then; trace or export it again"
                )
            self._checked = source
        launch.start()


_plans: dict[str, Plan] = {}
_texts: dict[object, tuple[str, Fingerprint]] = {}
_lock = threading.Lock()


def text_of(template: Launch) -> str:
    kernel = template.kernel
    # `with_options` makes a new kernel each time.
    own = (kernel._definition, kernel._options) if type(kernel) is Kernel else kernel
    plain = template.map(lambda it: (type(it), vars(it)) if isinstance(it, Operand) else it)
    fingerprint = Fingerprint(plain[1:])
    if not (known := _texts.get(key := (own, fingerprint.text))):
        stem = f"{template.name} {_pickled(template)}"
        with _lock:
            # A kernel that is defined again has the same pickle as the old one.
            text = stem if stem not in _plans else f"{stem} {len(_plans)}"
            _plans[text] = Plan(template)
            known = _texts[key] = text, fingerprint
    return known[0]


def _pickled(template: Launch) -> str:
    try:
        return base64.b64encode(zlib.compress(pickle.dumps(template))).decode()
    except (pickle.PicklingError, AttributeError, TypeError):
        return f"@{PROCESS}"


def plan_of(text: str) -> Plan:
    if plan := _plans.get(text):
        return plan
    name, pickled, *_ = text.split(" ")
    if pickled.startswith("@"):
        raise RuntimeError(
            f"this launch of {name} runs only in the process that traced it; define the kernel, "
            "and any function or class in its arguments, at the top of a module"
        )
    try:
        template = pickle.loads(zlib.decompress(base64.b64decode(pickled)))
    except (ImportError, AttributeError) as error:
        raise RuntimeError(f"the graph launches {name}, which cannot be found: {error}") from error
    return _plans.setdefault(text, Plan(template))
