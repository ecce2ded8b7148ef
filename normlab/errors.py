"""The exception for invalid input, which the command line prints without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

OUT_OF_MEMORY = "Out of memory. Close other programs, or use a smaller dataset or parameter."


class UserError(ValueError):
    """Invalid input from the user. The message names the cause and the fix."""


def require(condition: object, message: str) -> None:
    """Raise `UserError` unless `condition` is true.

    Parameters
    ----------
    condition : object
        Tested for truth.
    message : str
        The error message. It should name the parameter, its value and the fix.

    Raises
    ------
    UserError
        If `condition` is false.
    """
    if not condition:
        raise UserError(message)


def make_choice_error(kind: str, name: object, choices: Iterable[str]) -> UserError:
    """Return the error for a `name` that is not in `choices`.

    >>> print(make_choice_error("scaler", "minmx", ["minmax", "robust"]))
    Unknown scaler 'minmx'. Did you mean 'minmax'? Choose from: minmax, robust.
    """
    choices = list(choices)
    matches = get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {matches[0]!r}?" if matches else ""
    options = f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."
    return UserError(f"Unknown {kind} {name!r}.{hint} {options}")
