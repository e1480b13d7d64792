"""A simulated reviewer mends the tools, then answers `train` dialogs from their gold, in rounds."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import fmean
from unittest.mock import patch

from annotator.api.project import Project
from annotator.api.workbench import Workbench
from benchmarks.answers import Answers
from benchmarks.measuring import Figures, print_table
from benchmarks.prior.corpora import family, left_out_prior, prior_path
from benchmarks.tool_review import mend_tools
from benchmarks.trials import Trials, add_sampling, parser, read_lines, train
from engine.calls.weights import GroupedWeights
from engine.learning.desks import shipped_priors
from engine.settings import Settings

Steps = Sequence[Sequence[Figures]]
"""With no review, after the tools screen and after each round: the figures of each seed."""


def on_tools(corpus: Trials, known: Path, seed: int, before: str, trial: str) -> Figures:
    project = corpus.start(trial, before)
    changes = mend_tools(project, [line for line in read_lines(known) if line["split"] == "train"])
    return {"changes": changes} | (train(project, Settings(seed=seed), "train", warm=True) if changes else {})


def on_dialogs(corpus: Trials, slips: float, seed: int, size: int, before: str, trial: str) -> Figures:
    """One round, on a copy of the project that the round before left."""
    project = corpus.start(trial, before)
    bench, answers = Workbench(project, "simulated"), Answers.of(corpus.gold, project)
    queue = bench.queue(limit=len(answers.lines)).entries
    waiting = [entry.id for entry in queue if answers.lines[entry.id]["split"] == "train"]
    if not waiting:
        sys.exit(f"{corpus.name} has no train dialog left. Lower --sizes.")
    for item in map(bench.item, waiting[:size]):
        shown = item.calls if answers.tools else item.lookups
        slipped = Random(f"{seed} {item.dialog.id}").random() < slips
        bench.decide(item, shown if slipped else answers.decision(item))
    figures = train(project, Settings(seed=seed), "train", warm=True)
    counts = {"decisions": project.status().checked, "refused": not project.runs.all()[-1].active}
    return figures | counts


def estimated(corpus: Trials, trial: str) -> Figures:
    """The dashboard's estimates beside the truth, over every unchecked dialog."""
    project = Project(corpus.path(trial))
    bench, answers = Workbench(project, "simulated"), Answers.of(corpus.gold, project)
    items = [bench.item(entry.id) for entry in bench.queue(limit=len(answers.lines)).entries]
    shown, figures = bench.dashboard(), Figures()
    for unit, estimate, truth in (
        ("dialogs", shown.estimated_accuracy, list(map(answers.is_right, items))),
        ("calls", shown.call_accuracy, [mark for item in items for mark in answers.marks(item)]),
    ):
        if estimate and truth:
            figures[f"{unit} held"] = estimate.low <= fmean(truth) <= estimate.high
            figures[f"{unit} width"] = estimate.high - estimate.low
    return figures


def session(
    corpus: Trials, known: Path, slips: float, seed: int, sizes: Sequence[int], estimates: bool
) -> list[Figures]:
    trials = [corpus.untaught(seed), f"tools-{seed}"]
    corpus.figures(trials[1], partial(on_tools, corpus, known, seed, *trials))
    name = f"review-{slips:g}-{seed}"
    for done, size in pairwise([0, *sizes]):
        name += f"-{size}"
        corpus.figures(name, partial(on_dialogs, corpus, slips, seed, size - done, trials[-1], name))
        trials.append(name)
    found = [corpus.scores(trial) for trial in trials]
    for figures, trial in zip(found[2:], trials[2:], strict=True) if estimates else ():
        figures |= corpus.figures(f"{trial}.estimates", partial(estimated, corpus, trial))
    return found


def under_prior(priors: Path | None, corpus: str) -> AbstractContextManager[object]:
    """The shipped prior has seen the gold that the reviewer answers from. A new user's has not."""
    if priors is None:
        return nullcontext()
    calls = GroupedWeights(json.loads((priors / f"calls-without-{family(corpus)}.json").read_text()))
    left_out = shipped_priors()._replace(calls=calls)
    if prior_path(priors, family(corpus)).exists():  # the searches' is fitted to fewer families
        left_out = left_out._replace(searches=left_out_prior(priors, corpus))
    return patch("engine.learning.desks.shipped_priors", lambda: left_out)


def report_gains(found: Mapping[str, Steps], sizes: Sequence[int]) -> None:
    rows: list[list[object]] = []
    removed = []
    for name, steps in found.items():
        score = "call_f1" if "call_f1" in steps[0][0] else "placed_f1"
        curve = [fmean(run[score] for run in seeds) for seeds in steps]
        changes, refused = (
            sum(run.get(count, 0) for seeds in steps for run in seeds) for count in ("changes", "refused")
        )
        checked = max(run.get("decisions", 0) for run in steps[-1])
        rows.append([name, score, *curve, f"{changes / len(steps[0]):g}", checked, refused])
        removed.append([(one - curve[0]) / (1 - curve[0]) if curve[0] < 1 else 0.0 for one in curve])
    rows.append(["error removed", "", *map(fmean, zip(*removed, strict=True)), "", "", ""])
    header = ["Corpus", "Score", "None", "Tools", *map(str, sizes), "Changes", "Checked", "Not activated"]
    print_table("By the number of decisions", header, rows)


def report_estimates(found: Mapping[str, Steps], sizes: Sequence[int]) -> None:
    rows: list[list[object]] = []
    for step, size in enumerate(sizes, 2):
        for unit in ("dialogs", "calls"):
            if runs := [run for steps in found.values() for run in steps[step] if f"{unit} held" in run]:
                means = (fmean(run[f"{unit} {figure}"] for run in runs) for figure in ("held", "width"))
                rows.append([size, unit, len(runs), *means])
    print_table("Estimated accuracy", ["Decisions", "Of", "Trials", "Hold the truth", "Width"], rows)


def main() -> None:
    options = parser("reviewer", __doc__)
    add_sampling(options)
    add = options.add_argument
    add("--sizes", nargs="*", type=int, default=[5, 10, 50, 200], help="decisions at which to retrain")
    add("--no-tools", action="store_true", help="leave out a corpus's tools.json")
    add("--slips", type=float, default=0.0, help="share of the dialogs that are accepted unread")
    add("--estimates", action="store_true", help="also hold the dashboard's intervals against the truth")
    add("--priors", type=Path, help="a folder of priors, each without a family")
    chosen = options.parse_args()
    chosen.work /= "left-out" if chosen.priors else ""
    if not chosen.folders:
        options.error("give a corpus folder")
    sizes = sorted(set(chosen.sizes))

    def steps(corpus: Trials) -> Steps:
        parts = {seed: corpus.sample(chosen.dialogs, chosen.scored, seed) for seed in chosen.seeds}
        parts = parts if chosen.no_tools else {seed: part.with_tools() for seed, part in parts.items()}
        sessions = (
            session(part, corpus.gold, chosen.slips, seed, sizes, chosen.estimates)
            for seed, part in parts.items()
        )
        with under_prior(chosen.priors, corpus.name):
            return list(zip(*sessions, strict=True))

    found = {corpus.name: steps(corpus) for corpus in Trials.of(chosen)}
    print(f"Scored on {chosen.split}; means of seeds {chosen.seeds}")
    report_gains(found, sizes)
    if chosen.estimates:
        report_estimates(found, sizes)


if __name__ == "__main__":
    main()
