"""What the names of columns, arrays, keys and files say: `named_for.shots("samples")` is true."""

import re


class _Names:
    """Says whether a whole name is one of these, in any case."""

    def __init__(self, *patterns: str) -> None:
        self.regex = re.compile("|".join(patterns), re.I)

    def __call__(self, name: str) -> bool:
        return bool(self.regex.fullmatch(name))


shots = _Names(
    r"snapshots|angles|bits|samples|shots|outcomes|measurements",
    r"bit.?strings|config(uration)?s|spins",
    r"(pre|post).?sequences?",
)
pre_sequence = _Names(r"pre.?sequences?")
post_sequence = _Names(r"post.?sequences?")
sites = _Names(r"[xyz]|(site|qubit|atom|spin|trap|tweezer|wire|ion|row|col|column|layer)s?")
"""Of a dimension of the lattice, or of the coordinates along it."""
positions = _Names(r"((site|atom).?)?(positions|coords|coordinates)")
angles = _Names(r"angles?|phi|φ")
bases = _Names(r"bas[ei]s|recipes?")
counts = _Names(r"(shot.?|(n|num|number.of).?)?(counts?|occurrences)", r"weights?|multiplicity")
total = _Names(r"((n|num|number.of|total).?)?(shots|samples)")
"""The count of one row, or as often of a whole point."""
size = _Names(r"n|(n_?|num_?)?(sites|qubits|atoms)")
bookkeeping = _Names(
    r"|#|unnamed.*|index|idx|(.*[ _])?id|seed|.*stamp.*|date.*|unix.*|__index_level_.*",
    r"(i.?)?(shot|sample|snapshot|rep|repetition|row)(.?(no\.?|nr|num|number|index|idx))?",
    r"(.*[ _])?counter|(n|num).?(rep|repetition)",
)
repeats = _Names(
    r"(rep|repetition|repeat|run|trial|snapshot|measurement|read|outcome|bit.?string)s?",
    bookkeeping.regex.pattern,
    total.regex.pattern,
)
"""Of a dimension of shots."""
auxiliary = _Names(
    r"(.*[ _])?(energy|magneti[sz]ation|fidelity|parity|prob|probability|err|error|std|loss)",
    r"(n|num).?(excit\w+|rydberg|up)|total|sum|(mean|avg)([ _].*)?|(elapsed|wall|cpu).*",
    r"(run|trial|iter|iteration|repeat|batch|chunk|job|task)(.?(no\.?|nr|num|number|index|idx))?",
    total.regex.pattern,
)
"""Results and counters, which are θ only where nothing else is."""
measured = _Names(
    r"(.*[ _])?(density|densities|filling|entropy|gap|susceptibility|binder|variance|labels?)",
    r"order([ _]?param.*)?|m[24]|mag|chi|n_?exc|corr.*|energies|magneti[sz]ations",
)
"""Often measured at each point, and sometimes swept."""
settings = _Names(
    r"(.*[_ -])?(thetas?|params?|parameters?|settings|labels|values|meta(data)?|config|couplings)",
    r"temps|(temperature|detuning|delta|field|time|beta)s",
)
couplings = _Names(r"couplings?|fields|disorder|js?|j_?ij|h_?i")
"""Of the many parameters of one point."""
quantity = _Names(
    r"(?-i:[a-hlo-qs-zA-Z]|[^\W\da-zA-Z_])((?-i:[xyzc])|_?\d+|_\w+)?|layers|cycles|rounds",
    r"(.*[ _])?(alpha|beta|gamma|delta|epsilon|theta|kappa|lambda|mu(?!l)|tau|phi|omega).*",
    r"(.*[ _])?(detun|rabi|field|coupling|temp|time|duration|depth|step|size|length|angle).*",
    r"(.*[ _])?(freq|power|spacing|strength).*",
)
"""Quantities, which are swept even at 0, 1, 2. Every lone letter is one but i, j, k, m, n, r."""
time = _Names(r"(?-i:ts?|t_\w+)|.*(time|epoch|clock|sec).*")


def tally(name: str) -> bool:
    """Whether it numbers, stamps or counts shots, and so is never a parameter."""
    return bookkeeping(name) or counts(name) or total(name)


def swept(name: str) -> bool:
    """Whether it is a quantity that is surely set. A time may as well be a clock's."""
    return quantity(name) and not time(name)
