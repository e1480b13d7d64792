"""`annotator ingest`: read logs and tables, and say what was understood."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from annotator.api.project import DEFAULT_PATH, Project
from annotator.cli.common import AsJson, ProjectPath, collect_seldom, say, say_json, warn
from annotator.cli.counting import counting
from annotator.cli.ingest_report import Ingested
from annotator.readers import ReadOptions, ReadReport, exclusions, read_inputs
from annotator.readers.options import DateOrder, DecimalMark, Escapes, Guess, LogFormat, Quotes
from annotator.readers.overview import SAMPLE, Overview, mentioned_tables
from annotator.store.tools import tried
from engine.dialogs import Message
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.tools import Tool


def _logs(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Logs that are not recognised")


def _files(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Files that read two ways")


def ingest(
    logs: Annotated[
        list[Path] | None, typer.Argument(help="Log files or folders.", metavar="LOGS...")
    ] = None,
    kb: Annotated[
        list[str] | None,
        typer.Option(
            help="A table's file, NAME=FILE, or a postgresql:// or mysql:// address. Repeat for more.",
            metavar="FILE",
        ),
    ] = None,
    tools: Annotated[
        list[Path] | None,
        typer.Option(help="The desk's tools: OpenAI, Anthropic, MCP or OpenAPI definitions.", metavar="FILE"),
    ] = None,
    table: Annotated[
        list[str] | None, typer.Option(help="Of a database or workbook, only this table.", metavar="NAME")
    ] = None,
    exclude_column: Annotated[
        list[str] | None,
        typer.Option(help="Keep a table's column or a log's key out, from now on.", metavar="NAME"),
    ] = None,
    include_column: Annotated[
        list[str] | None, typer.Option(help="Let in one that an earlier ingest excluded.", metavar="NAME")
    ] = None,
    id_prefix: Annotated[str, typer.Option(help="Put this before each dialog's id.")] = "",
    replace: Annotated[bool, typer.Option("--replace", help="Replace dialogs whose ids clash.")] = False,
    as_of: Annotated[
        str | None,
        typer.Option(help="The day from which these tables held, such as 2030-01-31.", metavar="DAY"),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what is understood; store nothing.")
    ] = False,
    format: Annotated[LogFormat | None, _logs(help="The logs' format.")] = None,
    dialog_column: Annotated[str | None, _logs(help="Holds the dialog's id.", metavar="NAME")] = None,
    role_column: Annotated[str | None, _logs(help="Holds the speaker.", metavar="NAME")] = None,
    text_column: Annotated[str | None, _logs(help="Holds the message.", metavar="NAME")] = None,
    time_column: Annotated[
        str | None, _logs(help="Orders the messages; 'none' keeps the file's order.", metavar="NAME")
    ] = None,
    customer_role: Annotated[list[str] | None, _logs(help="A word for the customer.", metavar="WORD")] = None,
    agent_role: Annotated[
        list[str] | None, _logs(help="A word for the agent; '*' for all the others.", metavar="WORD")
    ] = None,
    skip_role: Annotated[list[str] | None, _logs(help="A speaker to leave out.", metavar="WORD")] = None,
    encoding: Annotated[str | None, _files(help="Of the tables, if not Unicode.", metavar="NAME")] = None,
    log_encoding: Annotated[str | None, _files(help="Of the logs, if not Unicode.", metavar="NAME")] = None,
    header_row: Annotated[int | None, _files(help="The tables' header line, from 1.", metavar="N")] = None,
    log_header_row: Annotated[int | None, _files(help="The logs' header line, from 1.", metavar="N")] = None,
    separator: Annotated[str | None, _files(help="Between cells; 'tab' for a tab.", metavar="CHAR")] = None,
    dates: Annotated[DateOrder | None, _files(help="How to read 01/02/2030.")] = None,
    decimal: Annotated[DecimalMark | None, _files(help="The decimal mark, for 1.250 or 1,250.")] = None,
    quotes: Annotated[Quotes | None, _files(help="'none': quotes are ordinary characters.")] = None,
    escapes: Annotated[Escapes | None, _files(help="'backslash': a database's dump, with escapes.")] = None,
    date_column: Annotated[
        list[str] | None, _files(help="Holds dates, even as a spreadsheet's day numbers.", metavar="NAME")
    ] = None,
    as_is: Annotated[
        list[str] | None,
        _files(help=f"Turn off a guess: {', '.join(get_args(Guess))} or all.", metavar="GUESS"),
    ] = None,
    project: ProjectPath = DEFAULT_PATH,
    as_json: AsJson = False,
) -> None:
    """Add chat logs, and the tables and tools that the agents used. Repeating it adds nothing twice."""
    collect_seldom()
    if not (logs or kb or tools):
        raise AnnotatorError(
            "Name the logs and their table, as in `annotator ingest logs.jsonl --kb kb.csv`."
        )
    options = ReadOptions(
        format=format,
        dialog_column=dialog_column,
        role_column=role_column,
        text_column=text_column,
        time_column=time_column,
        customer_roles=tuple(customer_role or ()),
        agent_roles=tuple(agent_role or ()),
        skip_roles=tuple(skip_role or ()),
        log_encoding=log_encoding,
        log_header_row=log_header_row,
        encoding=encoding,
        separator=separator,
        header_row=header_row,
        dates=dates,
        decimal=decimal,
        only_tables=tuple(table or ()),
        exclude_columns=tuple(exclude_column or ()),
        include_columns=tuple(include_column or ()),
        quotes=quotes,
        escapes=escapes,
        date_columns=tuple(date_column or ()),
        as_is=_guesses(as_is or []),
    )
    report, overview, target = ReadReport(), Overview(), Project(project)
    defined = _tools(tools or (), report)
    earlier = target.excluded()
    records, tables = read_inputs(logs or (), kb or (), options, report, earlier)
    names = [new.name for new in tables]
    with counting(overview.watch(records), "Reading") as stream:
        if dry_run:
            deque(stream, maxlen=0)
            known = target.kb().tables if project.exists() else {}
            added, knowledge = None, KnowledgeBase((known | {new.name: new for new in tables}).values())
            knowledge = tried(target.kb().tools.values() if project.exists() else (), defined, knowledge)
        else:
            added = target.add(
                stream,
                tables,
                tools=defined,
                id_prefix=id_prefix,
                replace=replace,
                as_of=as_of,
                excluded=exclusions(options, earlier),
            )
            tables.clear()  # or a large one is in memory twice
            knowledge = target.kb()
    sample = [tuple(Message(m["role"], m["content"]) for m in record.messages) for record in overview.sample]
    if not logs and project.exists():
        sample = [dialog.messages for dialog in target.dialogs(limit=SAMPLE)]
    mentions = mentioned_tables(sample, knowledge)
    ingested = Ingested(report, overview, knowledge, names, mentions, added, [new.name for new in defined])
    if as_json:
        say_json(ingested.as_json())
    else:
        ingested.say()
        if added:
            say(_next_step(target))
    for warning in ingested.warnings():
        warn(f"Warning: {warning}")


def _tools(paths: Sequence[Path], report: ReadReport) -> list[Tool]:
    if not paths:
        return []
    from annotator.readers.tools import read_tools  # slow to load

    return [tool for path in paths for tool in read_tools(path, report)]


def _guesses(given: list[str]) -> tuple[Guess, ...]:
    known: tuple[Guess, ...] = get_args(Guess)
    if unknown := [name for name in given if name not in (*known, "all")]:
        raise AnnotatorError(f"--as-is {unknown[0]}: choose from {', '.join(known)} and all.")
    return tuple(guess for guess in known if guess in given or "all" in given)


def _next_step(project: Project) -> str:
    status = project.status()
    if not status.dialogs:
        return "Next: `annotator ingest LOGS`"
    if status.run is None or status.tables_changed:
        untabled = "`annotator ingest --kb FILE`, or `annotator keywords` to see what customers ask by"
        return f"Next: {'`annotator train`' if status.tables else untabled}"
    return "Next: `annotator label`" if status.unlabelled else "Next: `annotator review`"
