"""What the names of columns, arrays, keys and files say that they hold."""

import re


def _either(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


SHOTS_NAME = _either(
    r"snapshots|angles|bits|samples|shots|outcomes|measurements",
    r"bit.?strings|config(uration)?s|spins",
    r"(pre|post).?sequences?",
)
PRE_NAME = _either(r"pre.?sequences?")
POST_NAME = _either(r"post.?sequences?")
SITE_NAME = _either(r"[xyz]|(site|qubit|atom|spin|trap|tweezer|wire|ion|row|col|column|layer)s?")
"""Of a dimension of the lattice, or of the coordinates along it."""
POSITIONS_NAME = _either(r"((site|atom).?)?(positions|coords|coordinates)")
ANGLE_NAME = _either(r"angles?|phi|φ")
BASES_NAME = _either(r"bas[ei]s|recipes?")
COUNT_NAME = _either(
    r"(shot.?|(n|num|number.of).?)?(counts?|occurrences)", r"weights?|multiplicity"
)
TOTAL_NAME = _either(r"((n|num|number.of|total).?)?(shots|samples)")
"""The count of one row, or as often of a whole point."""
SIZE_NAME = _either(r"n|(n_?|num_?)?(sites|qubits|atoms)")
BOOKKEEPING_NAME = _either(
    r"|#|unnamed.*|index|idx|(.*[ _])?id|seed|.*stamp.*|date.*|unix.*|__index_level_.*",
    r"(i.?)?(shot|sample|snapshot|rep|repetition|row)(.?(no\.?|nr|num|number|index|idx))?",
    r"(.*[ _])?counter|(n|num).?(rep|repetition)",
)
AUXILIARY_NAME = _either(
    r"(.*[ _])?(energy|magneti[sz]ation|fidelity|parity|prob|probability|err|error|std|loss)",
    r"(n|num).?(excit\w+|rydberg|up)|total|sum|(mean|avg)([ _].*)?|(elapsed|wall|cpu).*",
    r"(run|trial|iter|iteration|repeat|batch|chunk|job|task)(.?(no\.?|nr|num|number|index|idx))?",
    TOTAL_NAME.pattern,
)
"""Results and counters, which are θ only where nothing else is."""
MEASURED_NAME = _either(
    r"(.*[ _])?(density|densities|filling|entropy|gap|susceptibility|binder|variance|labels?)",
    r"order([ _]?param.*)?|m[24]|mag|chi|n_?exc|corr.*|energies|magneti[sz]ations",
)
"""Often measured at each point, and sometimes swept."""
SETTINGS_NAME = _either(
    r"(.*[_ -])?(thetas?|params?|parameters?|settings|labels|values|meta(data)?|config|couplings)",
    r"temps|(temperature|detuning|delta|field|time|beta)s",
)
COUPLINGS_NAME = _either(r"couplings?|fields|disorder|js?|j_?ij|h_?i")
"""Of the many parameters of one point."""
PARAMETER_NAME = re.compile(
    r"([a-hlo-qs-zA-Z]|[^\W\da-zA-Z_])([xyzc]|_?\d+|_\w+)?|(?i:(.*[ _])?("
    r"alpha|beta|gamma|delta|epsilon|theta|kappa|lambda|mu(?!l)|tau|phi|omega|detun|rabi|field|coupling"
    r"|temp|time|duration|depth|step|size|length|angle|freq|power|spacing|strength).*"
    r"|layers|cycles|rounds)"
)
"""Quantities, which are swept even at 0, 1, 2. Every lone letter is one but i, j, k, m, n, r."""
TIME_NAME = _either(r"(?-i:ts?|t_\w+)|.*(time|epoch|clock|sec).*")


def may_be_parameter(name: str) -> bool:
    return not any(kind.fullmatch(name) for kind in (BOOKKEEPING_NAME, COUNT_NAME, TOTAL_NAME))


def is_quantity(name: str) -> bool:
    """Whether it is named for something that is set. A time may as well be a clock's."""
    return bool(PARAMETER_NAME.fullmatch(name)) and not TIME_NAME.fullmatch(name)
