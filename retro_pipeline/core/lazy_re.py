"""Regular expressions that compile on first use. Compiling all of a module's would double a hook's running time."""

import re

TYPE_CHECKING = False  # importing `typing` costs a hook 4 ms


class _Lazy:
    def __init__(self, pattern: str, flags: int = 0) -> None:
        self.pattern, self.flags = pattern, flags

    def __getattr__(self, method: str) -> object:
        bound = vars(self)[method] = getattr(re.compile(self.pattern, self.flags), method)
        return bound


if TYPE_CHECKING:
    lazy = re.compile
else:
    lazy = _Lazy
