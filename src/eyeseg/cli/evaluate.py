"""`eyeseg evaluate` and `eyeseg experiment`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eyeseg.cli import options, training_options
from eyeseg.cli.terminal import say
from eyeseg.errors import InputError, UsageError
from eyeseg.models.loading import network_files

if TYPE_CHECKING:
    from eyeseg.lab.datasets.collection import Collection
    from eyeseg.lab.evaluation.cases import Case

NO_CASES = "has no eye to score: it needs masks, from subjects that no model was trained on"


@click.command()
@training_options.data
@click.option("--model", metavar="NAME_OR_PATH", multiple=True, required=True, help="Repeat it to compare models.")
@options.out("Gets the results.", "evaluation")
@options.threads
@click.option("--overwrite", is_flag=True, help="Replace an earlier evaluation.")
def evaluate(data: Path, model: tuple[str, ...], out: Path, threads: int, overwrite: bool) -> None:
    """Score models against labels: tables, paired tests, and a sheet of the worst cases."""
    with training_options.reported_errors():
        from eyeseg.lab.datasets.collection import Collection, read_seen
        from eyeseg.lab.evaluation import cases, files, results, scores, tables

        models = [scores.evaluated_model(name, name, threads=threads) for name in dict.fromkeys(model)]
        if not overwrite and any((out / name).exists() for name in files.FILES):
            raise InputError(out, "holds an evaluation already. Use another -o, or --overwrite")
        chosen, left_out = cases.unseen_cases(
            Collection(data), {one for name in model for one in read_seen(_drawing_folder(name))}
        )
        if not chosen:
            raise InputError(data, NO_CASES)
        scored = results.evaluate(chosen, models)
        out.mkdir(parents=True, exist_ok=True)
        files.write_results(scored, out)
        _publish([*_left_out(left_out), *tables.all_tables(scored)], out / files.TABLES)


@click.command()
@click.argument("name")
@training_options.data
@options.out("Gets models and results.", "experiments")
@click.option(
    "--test", type=options.EXISTING_FOLDER, metavar="SET", multiple=True, help="Score on this, not on DATA's test part."
)
@training_options.training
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
    with training_options.reported_errors():
        from eyeseg.lab.evaluation.files import TABLES
        from eyeseg.lab.experiments import EXPERIMENTS
        from eyeseg.lab.experiments.context import Context
        from eyeseg.lab.recipes.overrides import Overrides

        if name not in EXPERIMENTS:
            raise UsageError(f"there is no experiment {name!r}. There are {', '.join(EXPERIMENTS)}")
        trainer = training_options.open_trainer(data, without, device, threads, compiled)
        cases, left_out = _test_cases(trainer.collection, list(test))
        (out / name).mkdir(parents=True, exist_ok=True)
        overrides = Overrides(**given)
        tables = EXPERIMENTS[name](Context(trainer, overrides, cases, out / "models", out / name))
        _publish([*_left_out(left_out), *tables], out / name / TABLES)


def _drawing_folder(model: str) -> Path:
    """That of the network whose outlines are scored, which for a model with only a locator is the shipped one."""
    files = network_files(model)
    return files.get("outliner", files["segmenter"]).parent


def _test_cases(collection: "Collection", folders: list[Path]) -> tuple[list["Case"], int]:
    from eyeseg.lab.datasets.collection import Collection
    from eyeseg.lab.evaluation.cases import held_back_cases, unseen_cases

    seen = collection.seen_in(collection.data_sets(())) if folders else set()
    found = [unseen_cases(Collection(folder), seen) for folder in folders] or [(held_back_cases(collection), 0)]
    for folder, (cases, _) in zip(folders or [collection.root], found, strict=True):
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
