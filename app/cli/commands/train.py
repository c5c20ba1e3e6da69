"""`samesong train`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DatasetFiles, ModelName
from indexer.terminal import make_cli, showing_progress
from model.errors import SamesongError
from model.runtime.processes import core_count
from model.training.recipes import BundledRecipe, Preset

cli = make_cli("Train a model: on labelled versions, or from nothing on synthetic covers.")

RunFolder = Annotated[
    Path, typer.Option(help="A folder for checkpoints and the result. Give it again to resume.")
]


@cli.command()
def versions(
    out: RunFolder,
    dataset: Annotated[
        Path | None,
        typer.Argument(help="One folder per work, or a list. By default, the catalogue's works."),
    ] = None,
    files: DatasetFiles = None,
    preset: Preset = "finetune",
    model: ModelName = None,
    epochs: int | None = None,
    works_per_batch: int | None = None,
    versions_per_work: int | None = None,
    margin: float | None = None,
    learning_rate: float | None = None,
    warm_up_epochs: int | None = None,
    width: int | None = None,
    seed: int | None = None,
) -> None:
    """Train with the triplet loss on labelled versions. Settings override the preset's."""
    given = locals().copy()
    from app.cli.commands.train_versions import train_versions

    train_versions(given, dataset, files, model, out)


@cli.command()
def material(
    scores: Annotated[
        Path, typer.Option(help="A folder with pop909, openewld and mcgill-billboard as .tar.xz.")
    ],
    soundfont: Annotated[Path, typer.Option(exists=True, help="A General MIDI SoundFont.")],
    out: Annotated[Path, typer.Option(help="The .safetensors file to write.")],
) -> None:
    """Gather scores and instrument sounds into one file, for `train bundled`."""
    try:
        from model.synthetic.scores import read_scores
        from model.synthetic.soundfont import record_band
    except ModuleNotFoundError as error:
        raise SamesongError(f"{error.name} is missing: install samesong's `train` extra") from None
    from model.synthetic.material import save_material

    save_material(out, record_band(soundfont), read_scores(scores))
    print(f"wrote {out}")


@cli.command()
def bundled(
    out: RunFolder,
    material: Annotated[
        Path | None,
        typer.Option(exists=True, help="From `train material`. Without it, all is generated."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = BundledRecipe.seed,
    pairs: Annotated[int, typer.Option(min=140)] = BundledRecipe.pairs,
    frame_steps: Annotated[int, typer.Option(min=1)] = BundledRecipe.frame_steps,
    segment_steps: Annotated[int, typer.Option(min=1)] = BundledRecipe.segment_steps,
) -> None:
    """Train the bundled model from nothing, on synthetic covers."""
    from indexer.storage.settings import read_settings
    from model.runtime.device import choose_device
    from model.training.bundled import BundledTraining

    recipe = BundledRecipe(seed, pairs, frame_steps, segment_steps)
    device = choose_device(read_settings().device)
    with showing_progress() as report:
        path = BundledTraining(recipe, material, out, device, core_count(), report).run()
    print(f"wrote {path}")
