"""Chats with tool calls, for fine-tuning, in the dialects of TRL, of OpenAI and Azure, and of Mistral."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any

from annotator.exports.chat import ChatTurn, Rules, steps
from annotator.exports.entries import Export
from annotator.exports.entry import Entry
from annotator.exports.jsonl import json_line
from annotator.exports.making import Capacity
from annotator.exports.options import ExportOptions
from annotator.exports.tools import Toolbox
from annotator.grounding.exchanges import Exchange

Message = dict[str, Any]


def lines(export: Export) -> Iterator[tuple[str | None, str]]:
    """Each with its split."""
    options, rules = export.options, _rules(export.options)
    toolbox = Toolbox(export.kb, export.dialogs.everything, export.privacy, options.arguments == "flat")
    tools = f', "tools": {json_line(toolbox.definitions).rstrip()}' if toolbox.definitions else ""

    def unclosed(entry: Entry) -> Iterator[tuple[str | None, str]]:
        silent = {"user", "assistant"} - {m["role"] for m in entry.messages if (m["content"] or "").strip()}
        if silent:
            export.omit(entry, f"the {'agent' if 'assistant' in silent else 'customer'} says nothing")
            return
        briefing = [export.prompt, *(f"{key}: {value}" for key, value in entry.keys.items())]
        said = steps(entry, "\n".join(filter(None, briefing)), rules)
        rows = list(_rows(list(_messages(said, entry, toolbox, options.format)), options))
        if not rows:
            export.omit(entry, "no message of the agent's is left to learn from")
            return
        written = {place for step in said for place in step.calls}
        for place, one in enumerate(entry.exchanges):
            if not one.refusal and place not in written:
                export.omit(entry, "the agent's reply to it is empty", place)
        head = {"id": entry.id, "split": entry.split or ""} if options.format == "trl" else {}
        for row in rows:
            yield entry.split, json_line(head | row).removesuffix("}\n")

    for split, line in export.rendered(unclosed, Capacity(toolbox.refusal, toolbox.keeps, express=True)):
        yield split, f"{line}{tools}}}\n"


def _rows(messages: list[Message], options: ExportOptions) -> Iterator[dict[str, Any]]:
    """The dialog, or each taught message after its context, for the trainers that can mask no other way.

    TRL ignores `weight` and learns all of a completion. mistral-finetune learns only a line's last message.
    """
    taught = [
        place for place, one in enumerate(messages) if one["role"] == "assistant" and one.get("weight") != 0
    ]
    if options.handling != "mask" or options.format == "openai":
        yield from [{"messages": messages}] if taught else ()
    elif options.format == "trl":
        plain = [{key: value for key, value in one.items() if key != "weight"} for one in messages]
        opening = next((place for place, one in enumerate(messages) if one["role"] == "user"), len(messages))
        # Chat templates refuse a prompt in which the customer has not spoken.
        yield from ({"prompt": plain[:end], "completion": [plain[end]]} for end in taught if end > opening)
    else:
        context = [one | {"weight": 0} if one["role"] == "assistant" else one for one in messages]
        yield from ({"messages": [*context[:end], messages[end]]} for end in taught)


def _rules(options: ExportOptions) -> Rules:
    strict, openai = options.alternate or options.format == "mistral", options.format == "openai"
    return Rules(
        parallel=options.parallel_calls,
        one_system=strict or not openai,
        joined=("user", "assistant") if strict else ("assistant",) if openai else (),
        opens_with_user=strict,
        ends_with_agent=strict or openai,
        text_with_calls=openai,  # Llama's templates drop such text, and Mistral's older validators refuse it
    )


def _messages(said: list[ChatTurn], entry: Entry, toolbox: Toolbox, dialect: str) -> Iterator[Message]:
    numbers = count(1)
    for step in said:
        message: dict[str, Any] = {"role": step.role, "content": step.text}
        if step.name and dialect != "mistral":
            message["name"] = step.name
        if step.weight is not None:
            message["weight"] = step.weight
        pairs = [_pair(entry.exchanges[place], next(numbers), toolbox, dialect) for place in step.calls]
        yield message | ({"tool_calls": [asked for asked, _ in pairs]} if pairs else {})
        yield from (answer for _, answer in pairs)


def _pair(one: Exchange, number: int, toolbox: Toolbox, dialect: str) -> tuple[dict[str, Any], Message]:
    name, arguments = toolbox.function(one)
    written = arguments if dialect == "trl" else json.dumps(arguments, ensure_ascii=False)
    asked = {"type": "function", "function": {"name": name, "arguments": written}}
    answer = {"role": "tool"} | ({} if dialect == "openai" else {"name": name})
    if dialect != "trl":
        call_id = f"call{number:05}"  # Mistral takes exactly nine letters and digits
        asked, answer = {"id": call_id} | asked, answer | {"tool_call_id": call_id}
    return asked, answer | {
        "content": one.result if one.recorded else json.dumps(one.result, ensure_ascii=False)
    }
