"""The command line. Each command parses, calls the project, and prints."""

import gc
import os
import sys
from importlib.metadata import version
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

from annotator.cli import (
    audit,
    chat,
    demo,
    explain,
    export,
    forget,
    ingest,
    keywords,
    labels,
    links,
    predict,
    propose,
    review,
    runs,
    status,
    teach,
    team,
    tools,
    train,
    versions,
)
from annotator.cli.common import say, warn
from kbs.errors import AnnotatorError

app = typer.Typer(
    name="annotator",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # errors quote what users typed, which must not be read as markup
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


@app.callback(invoke_without_command=True)
def options(
    context: typer.Context,
    project: Annotated[Path | None, typer.Option(help="The project file.", metavar="PATH")] = None,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Recover the look-ups and actions behind support chats.

    The loop is ingest, train, review, export. To see it on a bundled example, run `annotator demo`.
    """
    if show_version:
        say(version("kbq-annotator"))
        raise typer.Exit
    if not context.invoked_subcommand:
        context.fail("Name a command, such as `status`.")
    if project:
        context.default_map = {context.invoked_subcommand: {"project": project}}


app.command()(demo.demo)
app.command()(ingest.ingest)
app.command()(keywords.keywords)
app.command()(train.train)
app.command()(train.label)
app.command()(review.review)
app.command()(review.queue)
app.command()(review.undo)
app.command()(labels.import_labels)
app.command()(propose.propose)
app.command()(export.export)
app.command()(labels.evaluate)
app.command()(status.status)
app.command()(explain.explain)
app.command()(predict.predict)
app.command()(versions.versions)
app.command()(forget.forget)
app.command()(chat.curriculum)
app.command()(chat.chat)
app.add_typer(teach.vocabulary, name="vocabulary")
app.add_typer(teach.columns, name="columns")
app.add_typer(tools.tools, name="tools")
app.add_typer(links.links, name="links")
app.add_typer(audit.audit, name="audit")
app.add_typer(team.team, name="team")
app.add_typer(runs.runs, name="runs")


def main() -> None:
    # The networks are too small to gain from threads, which wait on each other whenever a core is busy.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(10_000)  # by default, loading large tables spends a tenth on walking their cells
    sys.stdin = sys.stdin or TextIOWrapper(BytesIO())  # closed, as some schedulers leave it
    if isinstance(sys.stdout, TextIOWrapper):  # its encoding may lack some of the logs' letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="annotator")
    except (AnnotatorError, OSError) as error:
        warn(f"Error: {error}")
        sys.exit(1)
