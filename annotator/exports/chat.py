"""A dialog as the steps of a chat with tools, in the order and shape that trainers accept."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from annotator.exports.entry import Entry
from annotator.exports.names import ascii_name
from annotator.grounding.exchanges import Exchange

NO_WORDS = "..."  # stands for the customer where a chat opens with a call
WEIGHTS = {"0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1}  # as logs of any format spell them


@dataclass(frozen=True, slots=True)
class ChatTurn:
    """A message. The results of its `calls`, which are places among the entry's exchanges, follow it."""

    role: str
    text: str
    calls: tuple[int, ...] = ()
    weight: int | None = None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Rules:
    """What a dialect asks of the order of messages."""

    parallel: bool  # reads that do not wait for each other share a message
    one_system: bool  # a system message comes first or not at all
    joined: tuple[str, ...]  # the roles that may not speak twice in a row
    opens_with_user: bool
    ends_with_agent: bool
    text_with_calls: bool  # a message may have both


def steps(entry: Entry, prompt: str, rules: Rules) -> list[ChatTurn]:
    said = [ChatTurn("system", prompt)] if prompt else []
    for turn, message in enumerate(entry.messages):
        step = _step(message)
        is_unwanted = step.weight == 0 and turn not in entry.masked  # a masked reply's calls may be sound
        calls = {
            place: one for place, one in enumerate(entry.exchanges) if one.turn == turn and not one.refusal
        }
        for batch in _batches(calls, rules.parallel):
            weight = 0 if is_unwanted or not all(calls[place].taught for place in batch) else None
            said.append(ChatTurn("assistant", "", batch, weight, step.name))
        if step.text.strip():
            said.append(step)
    opening = next((place for place, step in enumerate(said) if step.role != "system"), len(said))
    head, body = _joined(said[:opening], ("system",), rules), said[opening:]
    if rules.one_system:
        body = [ChatTurn("user", f"[system] {step.text}") if step.role == "system" else step for step in body]
    if rules.opens_with_user:
        body = _from_user(body)
    body = _joined(_answered(body), rules.joined, rules)
    while rules.ends_with_agent and body and body[-1].role != "assistant":
        body.pop()
    return head + body


def _step(message: dict[str, Any]) -> ChatTurn:
    role = message["role"] if message["role"] in ("user", "assistant") else "system"
    weight = WEIGHTS.get(str(message.get("weight")).lower()) if role == "assistant" else None
    name = ascii_name(str(message["name"])) if message.get("name") else None
    return ChatTurn(role, message["content"] or "", (), weight, name)


def _batches(calls: dict[int, Exchange], parallel: bool) -> Iterator[tuple[int, ...]]:
    """A call comes after any whose result gives it a value, and nothing passes a write."""
    waiting = dict(calls)
    while waiting:
        first, *rest = waiting
        reads = takewhile(lambda place: calls[place].kind == "read", rest)
        others = reads if parallel and calls[first].kind == "read" else ()
        batch = (
            first,
            *(one for one in others if not any(taken.place in waiting for taken in calls[one].takes)),
        )
        yield batch
        waiting = {place: one for place, one in waiting.items() if place not in batch}


def _from_user(body: list[ChatTurn]) -> list[ChatTurn]:
    first = next((place for place, step in enumerate(body) if step.role == "user"), 0)
    return [ChatTurn("user", NO_WORDS), *body] if any(step.calls for step in body[:first]) else body[first:]


def _answered(body: list[ChatTurn]) -> list[ChatTurn]:
    """Without the calls of an empty reply: only the agent may follow a result."""
    kept: list[ChatTurn] = []
    for step in reversed(body):
        if not step.calls or (kept and kept[-1].role == "assistant"):
            kept.append(step)
    return kept[::-1]


def _joined(said: list[ChatTurn], roles: tuple[str, ...], rules: Rules) -> list[ChatTurn]:
    joined: list[ChatTurn] = []
    for step in said:
        last = joined[-1] if joined else None
        if not (last and last.role == step.role and step.role in roles and not last.calls):
            joined.append(step)
        elif step.calls and (not rules.text_with_calls or last.weight == 0):
            joined.insert(-1, step)  # "One moment" then opens the reply
        else:
            weight = min((one.weight for one in (last, step) if one.weight is not None), default=None)
            text = "\n".join(filter(None, [last.text, step.text]))
            joined[-1] = ChatTurn(step.role, text, step.calls, weight, step.name or last.name)
    return joined
