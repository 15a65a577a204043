"""The studio's file of saved work."""

from typing import Annotated

import msgspec
from msgspec import Meta

from glassmine.base.files import PathLike
from glassmine.learners.builder.directives import Directive
from glassmine.store import documents

VERSION = 1
_KIND = "studio session"


class Step(msgspec.Struct, frozen=True):
    """An edit in words, and all the splits after it."""

    label: str
    splits: dict[str, Directive]


class Session(msgspec.Struct, frozen=True):
    """The steps that undo and redo move through. ``steps[position]`` is the tree as it stands."""

    target: str
    method: str
    steps: list[Step]
    position: Annotated[int, Meta(ge=0)]

    def __post_init__(self) -> None:
        if self.position >= len(self.steps):
            raise ValueError("its position is past its last step")


def encode_session(session: Session) -> bytes:
    return documents.encode(_KIND, VERSION, session)


def load_session(path: PathLike) -> Session:
    return documents.load(path, _KIND, VERSION, Session)
