"""One builder as the page works on it: edits that are checked against a revision, and saved as they are made."""

import re
from pathlib import Path
from typing import Literal

import msgspec

from glassmine.api.builder import Draft, History, TreeBuilder
from glassmine.base.errors import GlassmineError
from glassmine.base.files import read_bytes, write_files
from glassmine.base.notices import collected
from glassmine.base.words import quoted
from glassmine.learners.builder.directives import Directive, Directives, name_of
from glassmine.store.sessions import Session, Step, encode_session, load_session

MOST_SAVED = 20_000  # splits, over all the steps that undo and redo can reach after a restart


class StaleError(GlassmineError):
    """The page that asked has not seen the latest edit."""


class Edit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """``take`` reads ``column``, ``split`` reads ``split``, and ``grow`` reads ``levels``."""

    revision: int
    action: Literal["take", "split", "grow", "prune", "automatic", "undo", "redo"]
    node: str = "root"
    column: str | None = None
    split: Directive | None = None
    levels: int | None = None


def default_file(builder: TreeBuilder) -> Path:
    """In the working folder, and named for the data, the target and the method."""
    parts = (Path(builder.training.name).stem, builder.training.target.name, builder.method.name)
    return Path(".".join(re.sub(r"[^\w-]+", "_", part)[:60] for part in parts) + ".studio.json")


class Desk:
    """The work in ``file`` is resumed. A tree that the builder already has becomes its latest step."""

    def __init__(self, builder: TreeBuilder, file: Path) -> None:
        self.builder, self.file, self.revision = builder, file, 0
        self._saved = self._on_disk()
        self.resumed, given = self._saved is not None, builder.history.drafts[1:]
        self.notices = builder.notices
        if self.resumed:
            self._resume(load_session(file), given)
        if given:
            self._save()

    def _resume(self, session: Session, given: tuple[Draft, ...]) -> None:
        builder, (target, method, steps, position) = self.builder, msgspec.structs.astuple(session)
        remedy = "Name another file with --session."
        if (target, method) != (builder.training.target.name, builder.method.name):
            raise GlassmineError(f"{self.file} holds a {method} tree for {quoted(target)}. {remedy}")
        try:
            drafts = [Draft(s.label, Directives(target, method, splits=s.splits).by_path()) for s in steps]
            # The same command again resumes, rather than starts over from the same tree.
            fresh = [draft for draft in given if all(draft.splits != old.splits for old in drafts)]
            if fresh:
                drafts, position = [*drafts[: position + 1], *fresh], position + 1
            builder.history = History(tuple(drafts), position)
            with collected() as notices:
                builder.tree.check()
        except GlassmineError as error:
            raise GlassmineError(
                f"The work in {self.file} does not fit this data. {error} {remedy}"
            ) from error
        self.notices += tuple(notices)

    def require_current(self, revision: int) -> None:
        if revision != self.revision:
            raise StaleError(
                "The tree was changed in another tab, so this was not done. It is now up to date here."
            )

    def edit(self, edit: Edit) -> None:
        """An edit that cannot be made, or cannot be saved, leaves the tree as it was."""
        self.require_current(edit.revision)
        before = self.builder.history
        try:
            self._apply(edit)
            self.builder.tree.check()
            self._save()
        except BaseException:
            self.builder.history = before
            raise
        self.revision += 1

    def _apply(self, edit: Edit) -> None:
        builder = self.builder
        match edit.action:
            case "take":
                builder.take(edit.node, edit.column)
            case "split":
                if edit.split is None:
                    raise GlassmineError("The edit does not say how to split.")
                builder.split(edit.node, **msgspec.structs.asdict(edit.split))
            case "grow":
                builder.grow(edit.node, edit.levels)
            case "prune":
                builder.prune(edit.node)
            case "automatic":
                builder.start_from(builder.automatic)
            case "undo":
                builder.undo()
            case "redo":
                builder.redo()

    def _on_disk(self) -> bytes | None:
        return read_bytes(self.file) if self.file.exists() else None

    def _save(self) -> None:
        if self._on_disk() not in (self._saved, None):
            raise GlassmineError(
                f"Another studio has saved its work in {self.file.name}, so this edit was not made. "
                "Restart this studio to go on from that work, or give it its own file with --session."
            )
        (drafts, position), room = self.builder.history, MOST_SAVED
        kept: list[int] = []
        for i in sorted(range(len(drafts)), key=lambda i: abs(i - position)):
            room -= len(drafts[i].splits) + 1
            if room < 0 and len(kept) > 2:
                break
            kept.append(i)
        steps = [
            Step(draft.label, {name_of(path): split for path, split in draft.splits.items()})
            for draft in drafts[min(kept) : max(kept) + 1]
        ]
        target, method = self.builder.training.target.name, self.builder.method.name
        content = encode_session(Session(target, method, steps, position - min(kept)))
        write_files({self.file: content})
        self._saved = content
