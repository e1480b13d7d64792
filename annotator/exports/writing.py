"""Writing an export, in any format."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from annotator.exports import babi, card, convlab, jsonl, sgd, spreadsheet
from annotator.exports.card import Provenance
from annotator.exports.entries import Context, Dialogs, Export
from annotator.exports.options import CHAT_FORMATS, ExportOptions, ExportReport
from annotator.exports.splits import SPLITS
from annotator.exports.staging import open_export, staged
from annotator.exports.targets import beside, check_target
from annotator.store.tools import tried
from annotator.text import bindings
from kbs.errors import AnnotatorError
from kbs.knowledge import KnowledgeBase
from kbs.tools import Tool

FOLDERS = {"babi": babi.write, "convlab": convlab.write, "sgd": sgd.write}


def write(
    path: Path,
    dialogs: Dialogs,
    kb: KnowledgeBase,
    options: ExportOptions,
    provenance: Callable[[], Provenance],
    context: Context,
) -> ExportReport:
    """Write a file, or a folder for the formats that need several. It appears whole or not at all."""
    kb = _equipped(kb, options)
    export = Export(path.absolute().name, dialogs, kb, options, context)
    export.report.tools = list(map(_described, kb.tools.values())) if options.tools else []
    carded = options.card or bool(options.make_splits)
    if options.format in FOLDERS:
        with staged(path, folder=True) as draft:
            FOLDERS[options.format](draft, export)
            if carded:
                card.write(draft / card.IN_FOLDER, export, provenance(), {})
        return export.report
    in_parts = options.make_splits and options.format in CHAT_FORMATS and options.split is None
    parts = {split: beside(path, split) for split in SPLITS} if in_parts else {}
    for file in [path, *parts.values()]:
        check_target(file, options.format)
    with ExitStack() as stack:
        card_draft = stack.enter_context(staged(card.place(path), folder=False)) if carded else None
        _write_files(path, parts, export, stack)
        written = {split: file for split, file in parts.items() if export.report.splits.get(split)}
        export.report.files = [str(file) for file in [*written.values(), *[card.place(path)] * carded]]
        if card_draft:
            card.write(card_draft, export, provenance(), written)
    for split in parts.keys() - written.keys():  # or an earlier export's would be taken for this one's
        parts[split].unlink(missing_ok=True)
    return export.report


def _equipped(kb: KnowledgeBase, options: ExportOptions) -> KnowledgeBase:
    """With the tools that the export offers. `--arguments` asks for generated ones in place of any."""
    if options.tools is None:
        return kb.with_tools([]) if options.arguments else kb
    from annotator.readers.tools import read_tools  # slow to load

    given = read_tools(options.tools)
    try:
        return tried(
            [tool for tool in kb.tools.values() if tool.name in {one.name for one in given}], given, kb
        )
    except AnnotatorError as error:
        raise AnnotatorError(f"{options.tools}: {error}") from None


def _described(tool: Tool) -> str:
    return "; ".join([f"{tool.name} {bindings.summary(tool)}", *bindings.details(tool)])


def _lines(export: Export) -> Iterable[tuple[str | None, str]]:
    if export.options.format == "jsonl":
        return jsonl.lines(export)
    from annotator.exports import tool_calls  # slow to load

    return tool_calls.lines(export)


def _write_files(path: Path, parts: dict[str, Path], export: Export, drafts: ExitStack) -> None:
    with ExitStack() as files:

        def opened(file: Path) -> TextIO:
            draft = drafts.enter_context(staged(file, folder=False))
            return files.enter_context(open_export(draft, compressed=file.suffix == ".gz"))

        whole, split_files = opened(path), dict[str, TextIO]()
        if export.options.format == "csv":
            return spreadsheet.write(whole, export)
        for split, line in _lines(export):
            whole.write(line)
            if split and split in parts:
                if split not in split_files:
                    split_files[split] = opened(parts[split])
                split_files[split].write(line)
