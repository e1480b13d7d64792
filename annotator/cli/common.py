"""Options and output that the commands share. Results go to stdout, progress and warnings to stderr."""

import atexit
import gc
import json
import shlex
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from annotator.api.project import DEFAULT_PATH
from annotator.text.display import displayable
from annotator.text.wording import counted as counted
from annotator.text.wording import on_project
from annotator.values.reports import Caution
from engine.model import Progress, Step
from kbs.knowledge import KnowledgeBase
from kbs.query import Query
from kbs.sql import to_sql

GROWTH = 200_000  # objects, between collections of the youngest
_project = ContextVar("project", default=DEFAULT_PATH)


def _work_on(project: Path) -> Path:
    _project.set(project)
    return project


ProjectPath = Annotated[
    Path, typer.Option("--project", help="The project file.", metavar="PATH", callback=_work_on)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Reviewer = Annotated[str | None, typer.Option(help="Whose decisions these are; by default, your login name.")]
RunId = Annotated[int | None, typer.Option("--run", help="A run other than the active one.")]


def advice(text: str) -> str:
    """With the present project named in each command that it suggests."""
    return on_project(text, _project.get())


def say(text: str = "") -> None:
    quote(advice(text))


def quote(text: str) -> None:
    """`say`, for users' text and whatever else must stay word for word."""
    typer.echo(displayable(text))


def warn(text: str) -> None:
    typer.echo(displayable(advice(text)), err=True)


def say_how_to_undo(reviewer: str | None) -> None:
    say(f"`annotator undo{f' --reviewer {shlex.quote(reviewer)}' if reviewer else ''}` takes it back.")


def say_json(result: Any) -> None:
    """One line. Dataclasses become objects."""
    typer.echo(json.dumps(result, default=asdict))


def query_json(query: Query, kb: KnowledgeBase) -> dict[str, Any]:
    return {**query.to_json(), "sql": to_sql(query, kb)}


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned plain text, never wrapped or cut, so that it can be searched and piped."""
    lines = [[" ".join(displayable(str(cell)).split()) for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        typer.echo("  ".join(padded).rstrip())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar in a terminal; elsewhere, a line for each stage."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    stages: set[str] = set()
    with Bar(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Starting", total=1)

        def show(step: Step) -> None:
            bar.update(task, description=step.stage, completed=step.done)
            if not console.is_terminal and step.stage not in stages:
                stages.add(step.stage)
                warn(f"{step.stage}...")

        yield show


@contextmanager
def showing_cautions() -> Iterator[None]:
    """As plain lines, once the work is done."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Caution)
        yield
    for one in caught:
        warn(f"Warning: {one.message}")


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def hands_over(context: typer.Context) -> bool:
    """Whether a subcommand follows. If so, options given before its name, such as --project, hold for it."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: dict(context.params)}
    return context.invoked_subcommand is not None


def collect_seldom() -> None:
    """Tables and caches are millions of objects. Each full collection, and the one at exit, takes seconds."""
    gc.set_threshold(GROWTH)
    atexit.register(gc.freeze)
