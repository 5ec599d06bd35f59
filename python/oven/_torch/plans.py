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
from collections.abc import Sequence
from typing import Any

from .._constexprs import Fingerprint
from .._kernel import Kernel
from .accesses import accesses
from .launch import Launch

READ, WRITTEN, INTEGERS, FLOATS = range(4)
"""The operator's lists of operands."""

PROCESS = uuid.uuid4().hex


class Operand:
    """Its place in a launch. A float that has come in a tensor is `is_boxed`."""

    def __init__(self, group: int, position: int, is_boxed: bool = False) -> None:
        self.group, self.position, self.is_boxed = group, position, is_boxed


class Plan:
    def __init__(self, template: Launch) -> None:
        self.template = template
        self._checked: object = None
        """The kernel's source when it was last found to write only what the graph says."""

    def launch(self, operands: Sequence[Sequence[Any]]) -> Launch:
        def fill(leaf: Any) -> Any:
            if type(leaf) is not Operand:
                return leaf
            value = operands[leaf.group][leaf.position]
            return value.item() if leaf.is_boxed else value

        launch = self.template.map(fill)
        if (source := launch.untuned._source()) is not self._checked:
            if accesses(launch).written - {id(it) for it in operands[WRITTEN]}:
                raise RuntimeError(
                    f"{launch.name} has changed since it was traced, and writes a tensor that it "
                    "did not write then; trace or export it again"
                )
            self._checked = source
        return launch


_plans: dict[str, Plan] = {}
_texts: dict[object, tuple[str, Fingerprint]] = {}
_lock = threading.Lock()


def text_of(template: Launch) -> str:
    kernel = template.kernel
    # `with_options` makes a new kernel each time.
    own = (kernel._definition, kernel._options) if type(kernel) is Kernel else kernel
    plain = template.map(lambda it: (Operand, vars(it)) if type(it) is Operand else it)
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
