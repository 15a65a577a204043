"""Files of induced programs. They hold clauses, column names and counts, and no examples."""

from glassmine.base.files import PathLike
from glassmine.learners.relational.theory import Theory
from glassmine.store import documents

VERSION = 1


def encode_program(theory: Theory) -> bytes:
    return documents.encode("program", VERSION, theory)


def load_program(path: PathLike) -> Theory:
    theory = documents.load(path, "program", VERSION, Theory)
    try:
        theory.check()
    except ValueError as error:
        raise documents.damaged(path, "program", ValueError(str(error).rstrip("."))) from error
    return theory
