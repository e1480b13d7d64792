"""The review application: its screens, and retraining beside them."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.worker import Worker, WorkerError

from annotator.text.display import displayable
from annotator.text.wording import counted
from annotator.tui import palette
from annotator.tui.keys import documented
from annotator.tui.retraining import Retrained, Retraining
from annotator.tui.screens.base import Editor, Page
from annotator.tui.screens.confirm import Confirm
from annotator.tui.screens.help import HelpScreen
from annotator.tui.screens.review import ReviewScreen
from annotator.tui.session import Session
from annotator.tui.widgets.line_input import Typed
from kbs.errors import AnnotatorError

READY = "next ones ready"


class ReviewApp(App[None]):
    TITLE = "annotator"
    CSS_PATH = "review.tcss"
    # From 120 columns the evidence stands beside the dialog, not under it.
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (120, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+p", "command_palette", show=False, priority=True, tooltip="Open the command palette"),
        Binding("ctrl+c", "quit", show=False),
    ]

    def __init__(self, session: Session, retrain_every: int = 0) -> None:
        super().__init__()
        self.session, self.retrain_every = session, retrain_every
        self.retraining = Retraining()
        self.review = ReviewScreen(session, self.retraining)
        self.animation_level = "none"
        self._server: Worker[None] | None = None

    def get_default_screen(self) -> Screen[None]:
        return self.review

    async def on_event(self, event: events.Event) -> None:
        """Keys for a line of text are handled here and now, as those of a priority binding are.

        Sent on to the line, they would be overtaken by Enter, or arrive at an editor that has closed.
        """
        line = self.focused if self.screen_stack and isinstance(event, events.Key | events.Paste) else None
        if not isinstance(line, Typed) or not isinstance(self.screen, Page | Editor):
            await super().on_event(event)
        elif isinstance(event, events.Paste):
            line.type_in(event.text.strip("\r\n"))
        elif isinstance(event, events.Key) and event.is_printable:
            line.type_in(event.character or "")
        elif isinstance(event, events.Key) and (bound := self.screen.active_bindings.get(event.key)):
            await self.run_action(bound.binding.action, bound.node)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        yield from palette.commands(screen)
        yield SystemCommand("Choose a theme", "", self.action_change_theme)

    def get_key_display(self, binding: Binding) -> str:
        return "enter" if binding.key == "enter" else super().get_key_display(binding)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "command_palette" or isinstance(self.screen, Page)

    async def action_help(self) -> None:
        bindings = [binding for _, binding in documented(self.screen)]
        await self.push_screen(HelpScreen(self.session, bindings, legend=self.screen is self.review))

    async def action_quit(self) -> None:
        async def answered(yes: bool | None) -> None:
            if yes:
                with suppress(AnnotatorError):  # a locked file must not keep anyone from leaving
                    await asyncio.to_thread(self.session.remember)
                self.exit()

        if (unsaved := self.session.unsaved) and not isinstance(self.screen, Confirm):
            await self.push_screen(
                Confirm(f"Edits to {', '.join(unsaved[:5])} were not accepted. Quit anyway?"), answered
            )
        else:
            await answered(True)

    async def action_retrain_if_due(self) -> None:
        """An audit belongs to its run, so retraining waits for one that is under way."""
        if self.retrain_every:
            self._start_trainer()
        if 0 < self.retrain_every <= self.session.untaught and not self.session.auditing:
            read = await self.review.attempt(self.session.bench.audit)
            if read and not (read[0] and read[0].remaining):
                self.action_retrain()

    def action_retrain(self) -> None:
        async def ask() -> None:
            if read := await self.review.attempt(self.session.upcoming):
                self.retraining.ask(read[0])
                self._start_trainer()
                self._show_training()

        self.session.untaught = 0
        self.run_worker(ask(), group="retraining")

    def _start_trainer(self) -> None:
        if not self._server:
            self._server = self.run_worker(self._serve(), group="retraining")

    async def on_unmount(self) -> None:
        """Textual cancels its workers without waiting, and the trainer's pipes must close before the loop."""
        if self._server:
            if not self._server.is_cancelled:
                self._server.cancel()
            with suppress(WorkerError):
                await self._server.wait()

    async def _serve(self) -> None:
        try:
            await self.retraining.serve(self.session.bench.project.path, self._show_training, self._stored)
        except AnnotatorError as error:
            fault = displayable(self.session.advice(str(error)))
            self.notify(fault, title="Retraining failed", severity="error", markup=False, timeout=15)
        self._server = None
        self._show_training()

    async def _stored(self, outcome: Retrained | None) -> None:
        await asyncio.to_thread(self.session.follow_new_run)
        if outcome is None:
            self.review.status.say(READY)
            return
        news = displayable(self.session.advice(_news(outcome)))
        patience = 15 if outcome.refusal or outcome.warnings else 6
        self.notify(news, title=f"Retrained: run {outcome.run}", markup=False, timeout=patience)

    def _show_training(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                screen.show_training()


def _news(outcome: Retrained) -> str:
    if outcome.refusal:
        return outcome.refusal
    news = "\n".join([*outcome.warnings, f"{counted(outcome.changed, 'prediction')} changed."])
    if outcome.changed:
        news += " / and its status filter list them."
    if outcome.doubted:
        news += f"\n{counted(outcome.doubted, 'decision')} now in strong doubt: see / and its status filter."
    return news
