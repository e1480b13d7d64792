"""`train` and `label`."""

from pathlib import Path
from typing import Annotated

import typer

from annotator.api.project import DEFAULT_PATH, Project
from annotator.cli.common import (
    AsJson,
    ProjectPath,
    collect_seldom,
    progress_bar,
    say,
    say_json,
    showing_cautions,
    warn,
)
from annotator.cli.status import KEYWORDS_STEP
from annotator.learning.settings import chosen_settings
from annotator.store.status import SURE
from annotator.text.display import one_line
from annotator.text.wording import counted, refusal_text
from annotator.values.reports import Trained
from engine.settings import Method, ModelName, PolicyName, RewardName, Settings


def train(
    seed: Annotated[
        int | None, typer.Option(help="The same seed and input give the same run. Default: 0.")
    ] = None,
    split: Annotated[str | None, typer.Option(help="Train only on dialogs with this `split`.")] = None,
    activate: Annotated[bool, typer.Option(help="Make the run the one that review and export use.")] = True,
    warm: Annotated[
        bool, typer.Option("--warm", help="Go on from the active run and its settings: quicker.")
    ] = False,
    model: Annotated[ModelName | None, typer.Option(help="Default: lookup. sedst needs no table.")] = None,
    policy: Annotated[
        PolicyName | None, typer.Option(help="What proposes queries. Default: pointer.")
    ] = None,
    reward: Annotated[RewardName | None, typer.Option(help="What judges them. Default: evidence.")] = None,
    method: Annotated[
        Method | None, typer.Option(help="Default: mb-mapo, or sl+rl once there are decisions.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="A torch device, such as cuda. Default: cpu.")] = None,
    sample: Annotated[
        int | None, typer.Option(help=f"The most undecided dialogs to train on. Default: {Settings.sample}.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="The most passes over the dialogs.")] = None,
    language: Annotated[
        str | None, typer.Option(help="Of the logs, as a code such as fr. Default: found from them.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes to work in. Default: one a core.")] = None,
    settings: Annotated[Path | None, typer.Option(help="A TOML file of settings. Flags overrule it.")] = None,
    as_json: AsJson = False,
    project: ProjectPath = DEFAULT_PATH,
) -> None:
    """Learn from the logs and decisions; label every dialog."""
    collect_seldom()
    opened = Project(project)
    flags = {"seed": seed, "model": model, "policy": policy, "reward": reward, "method": method}
    parent = opened.status().run if warm else None
    chosen = chosen_settings(
        parent.settings if parent else Settings(),
        settings,
        flags
        | {"device": device, "sample": sample, "epochs": epochs, "language": language, "workers": workers},
    )
    with progress_bar() as progress:
        trained = opened.train(chosen, split, activate=activate, warm=warm, progress=progress)
    for warning in trained.warnings:
        warn(f"Warning: {warning}")
    if as_json:
        return say_json(trained)
    tabled = bool(opened.status().tables)
    report(trained, tabled)
    if trained.comparison and trained.comparison.worse:
        say(refusal_text(trained.run.id, trained.comparison))
    elif not activate:
        say(f"Next: `annotator runs pick {trained.run.id}` to review and export this run.")
    elif tabled:
        say("Next: `annotator review` to check the doubtful ones, or `annotator export out.jsonl`.")
    else:
        say(f"Next: {KEYWORDS_STEP}.")


def label(as_json: AsJson = False, project: ProjectPath = DEFAULT_PATH) -> None:
    """Label new dialogs with the active run, or finish a labelling that was stopped."""
    collect_seldom()
    with showing_cautions(), progress_bar() as progress:
        count = Project(project).label(progress)
    if as_json:
        return say_json({"labelled": count})
    say(f"Labelled {counted(count, 'dialog')}." if count else "Every dialog has a label already.")


def report(trained: Trained, tabled: bool = True) -> None:
    run = trained.run
    say(f"Run {run.id} trained on {counted(run.trained_on, 'dialog')}, {run.taught:,} of them checked.")
    for source, share in trained.beliefs.items():
        say(f"Of the opinions of {one_line(source)}, {share:.0%} were borne out.")
    if not tabled:
        return say("With no table it finds no look-ups, but gives each turn keywords.")
    if run.settings.model == "sedst":
        say("Each turn also has a state: press i in review, or export --with-states.")
    found = f"{counted(trained.lookups, 'look-up')} in {trained.with_lookups:,}"
    if trained.calls:
        kinds = f"{counted(trained.calls - trained.writes, 'read')} and {counted(trained.writes, 'write')}"
        found = f"{kinds if trained.writes else counted(trained.calls, 'call')} in {trained.with_calls:,}"
    learned = counted(trained.phrases, "phrase")
    say(f"It found {found} of {counted(trained.dialogs, 'dialog')}, and learned {learned}.")
    say(f"Confidence is {SURE} or more for {counted(trained.confident, 'dialog')}.")
    if trained.changed is not None:
        say(f"{counted(trained.changed, 'prediction')} changed.")
    if trained.changed and run.active:
        say("`annotator queue --show changed` lists those that are pending.")
    if trained.doubted and run.active:
        say(f"It doubts {counted(trained.doubted, 'decision')}: see `annotator queue --show doubted`.")
