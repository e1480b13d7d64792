from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Static

from annotator.text.wording import counted
from annotator.tui.keys import key
from annotator.tui.screens.listing import Listing
from annotator.tui.styles import fitted, lines, plain
from kbs.profile import Role

ROLES: dict[Role, str] = {
    "key": "names a row; a table has one",
    "search": "people ask for rows by it",
    "readout": "the agent only reads it out",
}


class ColumnsScreen(Listing):
    """What each column holds, and its role."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("1", "role('key')", "key", "The column names its table's rows", show=True),
        key("2", "role('search')", "search", "People ask for rows by the column", show=True),
        key("3", "role('readout')", "readout", "The agent only reads the column out", show=True),
    ]

    def details(self) -> ComposeResult:
        yield Static(
            lines([plain(f"{role:<8}") + plain(what, "quiet") for role, what in ROLES.items()]), id="examples"
        )

    @property
    def places(self) -> list[tuple[str, str]]:
        return [(table, name) for table, columns in self.session.kb.profiles.items() for name in columns]

    def read(self) -> tuple[Content, list[Content]]:
        kb, rows = self.session.kb, []
        for table, name in self.places:
            column = kb.profiles[table][name]
            label = fitted(plain(f"{table}." * (len(kb.tables) > 1), "quiet") + plain(name), 28)
            role = plain(f" {column.role:<8}", "quiet" if column.role == "readout" else "lookup")
            rows.append(
                label
                + role
                + plain(f"{column.kind:<7}{column.distinct:>7,}  {', '.join(column.examples)}", "quiet")
            )
        return plain(counted(len(rows), "column"), "strong") + plain(
            "  role, kind, distinct values, examples", "quiet"
        ), rows

    async def action_role(self, role: Role) -> None:
        if self.choices.highlighted is not None:
            await self.teach(self.session.set_role, *self.places[self.choices.highlighted], role)
