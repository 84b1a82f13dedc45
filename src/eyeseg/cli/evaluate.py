"""`eyeseg evaluate` and `eyeseg experiment`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eyeseg.cli import lab, options
from eyeseg.cli.terminal import say
from eyeseg.errors import InputError, UsageError
from eyeseg.model import model_folder

if TYPE_CHECKING:
    from eyeseg.lab.data.corpus import Corpus
    from eyeseg.lab.evaluation.cases import Case

NO_CASES = "has no eye to score: it needs masks, from subjects that no model was trained on"


@click.command()
@lab.data
@click.option("--model", metavar="NAME_OR_PATH", multiple=True, required=True, help="Repeat it to compare models.")
@options.out("Gets the results.", "evaluation")
@options.threads
@click.option("--overwrite", is_flag=True, help="Replace an earlier evaluation.")
def evaluate(data: Path, model: tuple[str, ...], out: Path, threads: int, overwrite: bool) -> None:
    """Score models against labels: tables, paired tests, and a sheet of the worst cases."""
    with lab.reported_errors():
        from eyeseg.lab.data.corpus import Corpus, read_seen
        from eyeseg.lab.evaluation import cases, files, results, scores, tables

        models = [scores.contestant(name, name, threads=threads) for name in dict.fromkeys(model)]
        if not overwrite and any((out / name).exists() for name in files.FILES):
            raise InputError(out, "holds an evaluation already. Use another -o, or --overwrite")
        chosen, left_out = cases.unseen_cases(
            Corpus(data), {one for name in model for one in read_seen(model_folder(name))}
        )
        if not chosen:
            raise InputError(data, NO_CASES)
        scored = results.evaluate(chosen, models)
        out.mkdir(parents=True, exist_ok=True)
        files.write_results(scored, out)
        _publish([*_left_out(left_out), *tables.all_tables(scored)], out / files.TABLES)


@click.command()
@click.argument("name")
@lab.data
@options.out("Gets models and results.", "experiments")
@click.option(
    "--test", type=options.EXISTING_FOLDER, metavar="SET", multiple=True, help="Score on this, not on DATA's test part."
)
@lab.training
def experiment(
    name: str,
    data: Path,
    out: Path,
    test: tuple[Path, ...],
    without: tuple[str, ...],
    device: str,
    threads: int,
    compiled: bool,
    **given: Any,
) -> None:
    """Train and score all the models of one of the papers' tables.

    NAME is ablation, cross-resolution or comparison for SCN; or minenet, adversarial, sequences, robustness or maps for
    MinENet. The same command resumes.
    """
    with lab.reported_errors():
        from eyeseg.lab.choices import Choices
        from eyeseg.lab.evaluation.files import TABLES
        from eyeseg.lab.experiments import EXPERIMENTS
        from eyeseg.lab.experiments.bench import Bench

        if name not in EXPERIMENTS:
            raise UsageError(f"there is no experiment {name!r}. There are {', '.join(EXPERIMENTS)}")
        workshop = lab.open_workshop(data, without, device, threads, compiled)
        cases, left_out = _test_cases(workshop.corpus, list(test))
        (out / name).mkdir(parents=True, exist_ok=True)
        choices = Choices(**given)
        tables = EXPERIMENTS[name](Bench(workshop, choices, cases, out / "models", out / name))
        _publish([*_left_out(left_out), *tables], out / name / TABLES)


def _test_cases(corpus: "Corpus", folders: list[Path]) -> tuple[list["Case"], int]:
    from eyeseg.lab.data.corpus import Corpus
    from eyeseg.lab.evaluation.cases import held_back_cases, unseen_cases

    seen = corpus.seen if folders else set()
    found = [unseen_cases(Corpus(folder), seen) for folder in folders] or [(held_back_cases(corpus), 0)]
    for folder, (cases, _) in zip(folders or [corpus.root], found, strict=True):
        if not cases:
            raise InputError(folder, NO_CASES)
    return [case for cases, _ in found for case in cases], sum(left_out for _, left_out in found)


def _left_out(pictures: int) -> list[str]:
    return [f"Left out: {pictures:,} pictures of subjects that were trained or validated on.\n"] if pictures else []


def _publish(tables: Iterable[str], path: Path) -> None:
    path.write_text(text := "\n".join(tables), encoding="utf-8", errors="backslashreplace")
    for line in text.splitlines():
        say(line)
    say(f"The results are in {path.parent}")
