"""What the names of columns, arrays, keys and files say that they hold."""

import re


def _either(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


SHOTS_NAME = _either(
    r"snapshots|angles|bits|samples|shots|outcomes|measurements",
    r"bit.?strings|config(uration)?s|spins",
)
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
    r"|#|unnamed.*|index|idx|(.*[ _])?id|seed|.*time.?stamp|date.*|__index_level_.*",
    r"(shot|sample|snapshot|rep|repetition|row)(.?(no\.?|nr|num|number|index|idx))?",
)
AUXILIARY_NAME = _either(
    r"(.*[ _])?(energy|magneti[sz]ation|fidelity|parity|prob|probability|err|error|std|loss)",
    r"(n|num).?(excit\w+|rydberg|up)|total|sum|(mean|avg)([ _].*)?|(elapsed|wall|cpu).*",
    r"(run|trial|iter|iteration|repeat|batch|chunk|job|task)(.?(no\.?|nr|num|number|index|idx))?",
    TOTAL_NAME.pattern,
)
"""Results and counters, which are θ only where nothing else is."""
SETTINGS_NAME = _either(
    r"(.*[_ -])?(thetas?|params?|parameters?|settings|labels|values|meta(data)?|config)",
    r"temps|(temperature|detuning|delta|field|coupling|time|beta)s",
)


def may_be_parameter(name: str) -> bool:
    return not any(kind.fullmatch(name) for kind in (BOOKKEEPING_NAME, COUNT_NAME, TOTAL_NAME))
