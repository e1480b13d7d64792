"""Every table of the docs, from a folder of corpus folders. A stopped run goes on where it was.

A study is passed over if the corpora that it needs are not there. All of them take most of a day.
"""

import argparse
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.call_prior.corpora import SHIPPED as SHIPPED_CALLS
from benchmarks.calls import STUDIES
from benchmarks.measuring import ROOT, default_work
from benchmarks.prior.corpora import SHIPPED

Study = tuple[str, list[object]]
"""A page of the docs, and the module and arguments that print some of its tables."""


def corpus_folders(data: Path) -> list[Path]:
    return sorted(path.parent for path in data.glob("*/gold.jsonl"))


def with_tools(corpora: list[Path]) -> list[Path]:
    return [folder for folder in corpora if (folder / "tools.json").exists()]


def studies(data: Path, work: Path, embeddings: Path | None) -> Iterator[Study]:
    corpora = corpus_folders(data)
    kept, priors = ["--work", work], ["--priors", work / "prior"]

    def among(*names: str) -> list[Path]:
        return [data / name for name in names if data / name in corpora]

    def needing(folders: list[Path], page: str, module: str, *options: object) -> Iterator[Study]:
        """The folders come after the options' last flag."""
        if folders:
            yield page, [module, *options, *folders]

    yield from needing(with_tools(corpora), "benchmarks", "calls", "--studies", *STUDIES, *priors, *kept)
    yield from needing(corpora, "benchmarks", "transfer", *priors, *kept)
    yield from needing(corpora, "benchmarks", "accuracy", *kept)
    yield "benchmarks", ["scale", *kept]
    yield "benchmarks", ["scale", "--logs=desk", "--rows=1000000", "--whole-only", *kept]
    yield from needing(among("desk-saas"), "benchmarks", "growth")

    yield from needing(
        among("tau-retail", "desk-clinic", "desk-saas", "desk-parcel-es"), "privacy", "redaction"
    )

    reviewed = among("tickettalk", "state-travel", "coffee", "tau-retail", "star", "sgd-restaurants")
    yield from needing(reviewed, "benchmarks", "reviewer", "--dialogs=250", "--scored=150", *priors, *kept)
    yield from needing(
        reviewed, "benchmarks", "keys", "--dialogs=100", "--scored=10", "--wrong=12", *priors, *kept
    )
    yield "benchmarks", ["audits"]

    yield from needing(corpora, "paper", "methods", *priors, *kept)
    for module in ("queries", "positions", "responses"):
        yield from needing(among("dstc2", "camrest"), "paper", f"paper.{module}", *kept)
    yield from needing(
        among("dstc2", "camrest"), "paper", "paper.buffers", "--out", work / "buffers.png", *kept
    )

    yield from needing(among("camrest"), "sedst", "sedst", *kept, "--states")
    yield from needing(among("camrest"), "sedst", "sedst", *kept, "--leak")
    yield from needing(among("kvret"), "sedst", "sedst", *kept, "--sedst-only", "--states")
    if embeddings:
        tableless = among("star", "tau-retail")
        yield from needing(tableless, "sedst", "sedst", *kept, "--embeddings", embeddings, "--no-table")

    yield from needing(among("tau-retail"), "exports", "grounding")
    for folder in among("camrest"):
        yield "formats", ["formats", folder]
    yield from needing(corpora, "tables", "links")
    yield from needing(among("tau-retail"), "tables", "databases", "--train", "--corpus")
    yield from needing(corpora, "benchmarks", "values")
    yield "benchmarks", ["latency", *kept]
    if (trained := work / "shop-100000x100000" / "current.duckdb").exists():  # by `scale`, above
        yield "benchmarks", ["latency", "--project", trained, *kept]


def fit_left_out(data: Path, work: Path) -> None:
    """The fits also write the shipped priors, which are the ones to measure, so those are put back."""
    if not (done := work / "prior" / "fitted").exists():
        corpora = corpus_folders(data)
        shipped = {path: path.read_bytes() for path in (SHIPPED, SHIPPED_CALLS)}
        try:
            for fit in (["prior", "--sweeps=1", *corpora], ["call_prior", *with_tools(corpora)]):
                subprocess.run(_command(*fit, "--work", done.parent), cwd=ROOT, check=True)
        finally:
            for path, content in shipped.items():
                path.write_bytes(content)
        done.touch()


def _command(module: object, *arguments: object) -> list[str]:
    return [sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a folder of corpus folders")
    add("--pages", nargs="+", metavar="PAGE", help="only the tables of these pages, such as sedst")
    add("--embeddings", type=Path, help="see benchmarks.sedst")
    add("--list", action="store_true", help="print the commands, and run none")
    add(
        "--work",
        type=Path,
        default=default_work(),
        help="where results are kept, and a PAGE.md for each page",
    )
    given = parser.parse_args()
    data, work = given.data.resolve(), given.work.resolve()
    if not corpus_folders(data):
        parser.error(f"no folder in {given.data} has a gold.jsonl")
    embeddings = given.embeddings and given.embeddings.resolve()
    pages: dict[str, str] = {}
    for page, arguments in studies(data, work, embeddings):
        if given.pages and page not in given.pages:
            continue
        heading = f"## {shlex.join(_command(*arguments)[2:])}"
        print(heading, flush=True)
        if given.list:
            continue
        work.mkdir(parents=True, exist_ok=True)
        if "--priors" in arguments:
            fit_left_out(data, work)
        tables = subprocess.run(
            _command(*arguments), cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True
        ).stdout
        print(tables, flush=True)
        pages[page] = f"{pages.get(page, '')}{heading}\n{tables}\n"
        (work / f"{page}.md").write_text(pages[page], encoding="utf-8")


if __name__ == "__main__":
    main()
