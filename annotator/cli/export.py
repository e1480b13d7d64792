"""`annotator export`: write the look-ups in another tool's format."""

from pathlib import Path
from typing import Annotated, Any

import typer

from annotator.api.project import DEFAULT_PATH, Only, Project
from annotator.cli.common import AsJson, ProjectPath, collect_seldom, counted, say, say_json, warn
from annotator.cli.counting import counter
from annotator.exports import ExportOptions, ExportReport
from annotator.exports.options import LOG_FORMATS, Arguments, ExportFormat, Ungrounded
from annotator.text.display import one_line
from kbs.errors import AnnotatorError

SHOWN_OMISSIONS = 10
SHOWN_REASONS = 8
LARGE_GROUP = 0.1  # of the dialogs: as much as a usual dev split


def _private(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Personal data")


def _chat(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Chats with tool calls")


def export(
    out: Annotated[
        Path, typer.Argument(help="A file or, for babi, convlab and sgd, a folder.", metavar="OUT")
    ],
    format: Annotated[
        ExportFormat | None, typer.Option(help="By default jsonl, or csv if OUT ends in .csv.")
    ] = None,
    only: Annotated[Only, typer.Option(help="Which dialogs to write. reviewed is checked and bulk.")] = "all",
    min_confidence: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="For --only confident. By default what the last audit proved, or 0.9."
        ),
    ] = None,
    with_results: Annotated[bool, typer.Option("--with-results", help="Add result rows to JSONL.")] = False,
    with_states: Annotated[bool, typer.Option("--with-states", help="Add per-turn states to JSONL.")] = False,
    max_rows: Annotated[
        int, typer.Option(min=0, help="Result rows a look-up; more if the agent mentions more.")
    ] = ExportOptions.max_rows,
    split: Annotated[str | None, typer.Option(help="Only the dialogs of this split.", metavar="NAME")] = None,
    make_splits: Annotated[
        str | None, typer.Option(help="New shares of train, dev and test, such as 80,10,10.", metavar="A,B,C")
    ] = None,
    seed: Annotated[int, typer.Option(help="For --make-splits.")] = 0,
    group_by: Annotated[
        list[str] | None,
        typer.Option(help="Dialogs that share this key's value get one split.", metavar="KEY"),
    ] = None,
    card: Annotated[
        bool, typer.Option("--card", help="Write a data set card, as --make-splits does.")
    ] = False,
    ungrounded: Annotated[
        Ungrounded | None,
        typer.Option(
            help="For an agent message that nothing bears out: keep it, make it context only, or cut there. "
            "By default openai and trl mask, jsonl and csv keep, and the others cut."
        ),
    ] = None,
    marks: Annotated[
        bool, typer.Option(help="List the ungrounded messages in jsonl and csv. It is faster without.")
    ] = True,
    tools: Annotated[
        Path | None, _chat(help="Tool definitions to use in place of the project's.", metavar="FILE")
    ] = None,
    system_prompt: Annotated[Path | None, _chat(help="Text to open each chat with.", metavar="FILE")] = None,
    arguments: Annotated[
        Arguments | None,
        _chat(help="Generate a tool a table, with a list of conditions or a parameter a column."),
    ] = None,
    parallel_calls: Annotated[
        bool, _chat("--parallel-calls", help="Put reads that do not wait for each other in one message.")
    ] = False,
    alternate: Annotated[
        bool, _chat("--alternate", help="Strict turns, from the customer's first to the agent's last.")
    ] = False,
    redact: Annotated[
        bool | None,
        _private("--redact/--no-redact", help="Give people stand-ins. By default in all but jsonl and csv."),
    ] = None,
    redact_column: Annotated[
        list[str] | None, _private(help="Replace this column's values too. Implies --redact.", metavar="NAME")
    ] = None,
    drop_key: Annotated[
        list[str] | None, _private(help="Leave out this key of the logs; '*' for all.", metavar="KEY")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes that find rows. Default: one a core.")
    ] = None,
    project: ProjectPath = DEFAULT_PATH,
    as_json: AsJson = False,
) -> None:
    """Write the dialogs with their calls: decisions where they exist, else predictions."""
    collect_seldom()
    if min_confidence is not None and only != "confident":
        raise AnnotatorError(
            "--min-confidence selects dialogs only together with --only confident. Add that."
        )
    options = ExportOptions(
        format=format or ("csv" if out.name.lower().removesuffix(".gz").endswith(".csv") else "jsonl"),
        with_results=with_results,
        with_states=with_states,
        max_rows=max_rows,
        split=split,
        make_splits=None if make_splits is None else _shares(make_splits),
        seed=seed,
        redact=redact,
        redact_columns=tuple(redact_column or ()),
        drop_keys=tuple(drop_key or ()),
        ungrounded=ungrounded,
        marks=marks,
        tools=tools,
        system_prompt=system_prompt,
        arguments=arguments,
        parallel_calls=parallel_calls,
        alternate=alternate,
        group_by=tuple(group_by or ()),
        card=card,
        workers=workers,
    )
    source = Project(project)
    status = source.status()
    with counter("Writing") as progress:
        report = source.export(out, options, only, min_confidence, progress)
    if as_json:
        omitted = [omission._asdict() for omission in report.omitted]
        say_json({"path": str(out), "format": options.format, **vars(report), "omitted": omitted})
    else:
        _tell(report, out, options)
    for warning in report.warnings:
        warn(f"Warning: {warning}")
    _warn_of_omissions(report)
    _warn_of_grounding(report, options)
    if report.largest_group > max(1, LARGE_GROUP * status.dialogs):
        warn(
            f"Warning: {report.largest_group:,} dialogs are alike or share a customer, and so share a split. "
            "The splits may be far from the shares asked for."
        )
    if changed := status.checked + status.bulk + status.pending - status.dialogs:
        warn(
            f"Warning: {counted(changed, 'dialog')} changed after being decided, and so went back to "
            "unreviewed. Run `annotator review` first."
        )
    if only == "all" and status.unlabelled and status.pending:
        fate = "is left out" if report.unlabelled else "has no call here"
        warn(
            f"Warning: the model has not labelled {counted(status.unlabelled, 'dialog')}; any that is not "
            f"reviewed {fate}. Run `annotator {'label' if status.run else 'train'}` first."
        )


def _shares(text: str) -> tuple[float, float, float]:
    try:
        train, dev, test = map(float, text.replace("/", ",").split(","))
    except ValueError:
        raise AnnotatorError(f"--make-splits {text}: give three shares, such as 80,10,10.") from None
    return train, dev, test


def _tell(report: ExportReport, out: Path, options: ExportOptions) -> None:
    held = counted(report.lookups, "look-up") + f" and {counted(report.writes, 'write')}" * bool(
        report.writes
    )
    say(f"Wrote {counted(report.dialogs, 'dialog')} with {held} to {out}.")
    if report.doubtful:
        say(f"Cut at the first doubtful call: {counted(report.doubtful, 'dialog')}.")
    checked, bulk, predicted = (report.labels.get(state, 0) for state in ("checked", "bulk", "unreviewed"))
    say(f"Of those dialogs: {checked:,} checked, {bulk:,} accepted in bulk, {predicted:,} predicted.")
    if options.make_splits:
        say(f"Splits: {', '.join(f'{name} {count:,}' for name, count in report.splits.items())}.")
    if report.files:
        say(f"Also wrote {', '.join(report.files)}.")
    for reason in dict.fromkeys(report.left_out.values()):
        listed = ", ".join(name for name, why in report.left_out.items() if why == reason)
        say(f"Left out as {reason}: {one_line(listed)}.")
    if report.replaced:
        say(f"Replaced by stand-ins: {one_line(', '.join(report.replaced))}.")
    if report.left_out or report.replaced:
        say("To overrule that: `annotator columns set TABLE.COLUMN --privacy public`, or personal or secret.")
    if report.tools:
        say(f'The tools were read as below. To overrule a guess, add a "mapping" to {options.tools}.')
    for tool in report.tools:
        say(f"  {one_line(tool)}")


def _warn_of_grounding(report: ExportReport, options: ExportOptions) -> None:
    if report.unsourced_calls and options.handling != "keep":
        warn(f"Not taught, for an id that nothing before gives: {counted(report.unsourced_calls, 'call')}.")
    if not report.ungrounded:
        return
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in report.marks.items())
    found = (
        f"{report.ungrounded:,} of {counted(report.agent_messages, 'agent message')}, in "
        f"{counted(report.ungrounded_dialogs, 'dialog')}"
    )
    if options.handling == "drop":
        warn(f"Cut at the first ungrounded message: {found} ({kinds}).")
    elif options.handling == "mask":
        warn(f"Ungrounded, and so context only: {found} ({kinds}).")
    elif options.format in LOG_FORMATS:
        warn(f"Ungrounded, and listed so: {found} ({kinds}). Training formats withhold them.")
    else:
        warn(f"Warning: ungrounded, and kept: {found} ({kinds}). A model trained on them learns to invent.")


def _warn_of_omissions(report: ExportReport) -> None:
    by_reason: dict[tuple[str, str], list[str]] = {}
    for dialog_id, turn, reason in report.omitted:
        what, place = ("dialog", dialog_id) if turn is None else ("call", f"{dialog_id} turn {turn}")
        by_reason.setdefault((what, reason), []).append(place)
    commonest = sorted(by_reason.items(), key=lambda one: -len(one[1]))
    for (what, reason), places in commonest[:SHOWN_REASONS]:
        more = " and more (--json lists all)" * (len(places) > SHOWN_OMISSIONS)
        listed = one_line(", ".join(places[:SHOWN_OMISSIONS]))
        warn(f"Left out {counted(len(places), what)}, because {reason}: {listed}{more}.")
    if others := sum(len(places) for _, places in commonest[SHOWN_REASONS:]):
        warn(f"Left out {others:,} more, for other reasons (--json lists all).")
    if report.partial_states:
        warn(
            f"Only the `column = value` conditions were written of {counted(report.partial_states, 'state')}."
        )
