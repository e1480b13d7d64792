"""What the user can ask of an export, and what an export tells the user."""

import math
import operator
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from kbs.errors import AnnotatorError

ExportFormat = Literal["jsonl", "babi", "convlab", "sgd", "trl", "openai", "mistral", "csv"]
Ungrounded = Literal["keep", "mask", "drop"]
Arguments = Literal["where", "flat"]
CHAT_FORMATS = ("trl", "openai", "mistral")
LOG_FORMATS = ("jsonl", "csv")  # the user's own logs with annotations; all others are for training
MASKING_FORMATS = (*CHAT_FORMATS, "jsonl")  # they can hold a message that is context only
MASKED_BY_DEFAULT = ("trl", "openai")  # Mistral's hosted trainer is not documented to read `weight`


@dataclass(frozen=True)
class ExportOptions:
    """Each field is the `annotator export` flag of the same name."""

    format: ExportFormat = "jsonl"
    with_results: bool = False
    with_states: bool = False
    max_rows: int = 20
    split: str | None = None
    make_splits: tuple[float, float, float] | None = None  # shares of train, dev and test
    seed: int = 0
    redact: bool | None = None  # None: in training formats
    redact_columns: tuple[str, ...] = ()
    drop_keys: tuple[str, ...] = ()
    ungrounded: Ungrounded | None = None  # None: see `handling`
    marks: bool = True
    tools: str | Path | None = None
    system_prompt: str | Path | None = None  # a file
    arguments: Arguments | None = None  # None: the project's tools, or else "where"
    parallel_calls: bool = False
    alternate: bool = False
    group_by: tuple[str, ...] = ()
    card: bool = False
    workers: int | None = None  # processes, with the same result; None: one a core

    @property
    def redacts(self) -> bool:
        return bool(self.redact_columns) or (
            self.format not in LOG_FORMATS if self.redact is None else self.redact
        )

    @property
    def handling(self) -> Ungrounded:
        """What becomes of an ungrounded message. A training format that cannot mask it ends there."""
        if self.format in LOG_FORMATS:
            return "keep" if (self.format, self.ungrounded) == ("csv", "mask") else self.ungrounded or "keep"
        wanted = self.ungrounded or ("mask" if self.format in MASKED_BY_DEFAULT else "drop")
        return "drop" if wanted == "mask" and self.format not in MASKING_FORMATS else wanted

    def __post_init__(self) -> None:
        if self.redact_columns and self.redact is False:
            raise AnnotatorError("--redact-column needs redaction. Leave out --no-redact.")
        for name, choices in (("format", ExportFormat), ("ungrounded", Ungrounded), ("arguments", Arguments)):
            if (given := getattr(self, name)) not in get_args(choices) and (given or name == "format"):
                raise AnnotatorError(f"--{name} {given}: choose one of {', '.join(get_args(choices))}.")
        for name in ("tools", "system_prompt", "arguments", "parallel_calls", "alternate"):
            if self.format not in CHAT_FORMATS and getattr(self, name) != getattr(ExportOptions, name):
                raise AnnotatorError(
                    f"--{name.replace('_', '-')} is for tool calls. Add --format trl, openai or mistral."
                )
        if not self.marks and (self.format not in LOG_FORMATS or self.handling != "keep"):
            raise AnnotatorError("--no-marks is for jsonl and csv, without --ungrounded. Leave it out.")
        if self.tools and self.arguments:
            raise AnnotatorError(
                "--arguments shapes the generated tools, which --tools replaces. Give only one."
            )
        if self.group_by and not self.make_splits:
            raise AnnotatorError(
                "--group-by keeps dialogs together in new splits. Add --make-splits 80,10,10."
            )
        if self.max_rows < 0:
            raise AnnotatorError("--max-rows cannot be negative.")
        if self.workers is not None and self.workers < 1:
            raise AnnotatorError("--workers must be at least 1.")
        shares = self.make_splits
        if shares is not None and not (len(shares) == 3 and min(shares) >= 0 and 0 < sum(shares) < math.inf):
            raise AnnotatorError("--make-splits takes the shares of train, dev and test, such as 80,10,10.")


class Omission(NamedTuple):
    """A call, or with no `turn` a whole dialog, that the format cannot hold."""

    dialog_id: str
    turn: int | None
    reason: str


@dataclass
class ExportReport:
    dialogs: int = 0
    calls: int = 0
    writes: int = 0  # of the calls
    lookups: int = 0
    omitted: list[Omission] = field(default_factory=list)
    partial_states: int = 0  # states written without their ranges and other operators
    agent_messages: int = 0  # that were checked for grounding
    ungrounded: int = 0  # those of them that were marked
    ungrounded_dialogs: int = 0
    unsourced_calls: int = 0  # that have an id which nothing before them gives
    unlabelled: int = 0  # dialogs that are left out for having no label yet
    doubtful: int = 0  # dialogs that --only confident cut at a call
    marks: dict[str, int] = field(default_factory=Counter)  # marked messages, by kind
    labels: dict[str, int] = field(default_factory=Counter)  # dialogs, by their review's state
    statuses: dict[str, int] = field(default_factory=Counter)  # look-ups and writes
    splits: dict[str, int] = field(default_factory=Counter)  # dialogs
    largest_group: int = 0  # of dialogs that --make-splits kept together
    left_out: dict[str, str] = field(default_factory=dict)  # why, by table or `table.column`
    replaced: list[str] = field(default_factory=list)  # each `table.column` that has stand-ins
    tools: list[str] = field(default_factory=list)  # how each of --tools was understood
    warnings: list[str] = field(default_factory=list)  # why the last audit does not vouch for the export
    files: list[str] = field(default_factory=list)  # written beside the export

    def add(self, part: "ExportReport") -> None:
        """Count in some more dialogs."""
        for name, more in vars(part).items():
            if isinstance(more, dict):
                getattr(self, name).update(more)
            elif more:
                setattr(self, name, operator.iadd(getattr(self, name), more))
