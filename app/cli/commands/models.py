"""`samesong models`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import AsJson
from indexer.terminal import make_cli, showing_progress
from model.errors import SamesongError

if TYPE_CHECKING:
    from indexer.catalogue import Catalogue

WORDS = "words"

cli = make_cli("List, add and switch the catalogue's models.")


@cli.command("list")
def list_models(as_json: AsJson = False) -> None:
    """Show the models. A star marks the active one."""
    from app.schemas.admin import ModelList, ModelSummary
    from indexer.jobs.queue import Jobs
    from indexer.models import outcomes

    catalogue = _catalogue()
    with closing(Jobs(catalogue.settings)) as jobs:
        refusals = outcomes.refusals(jobs)
    models = [
        ModelSummary.of(m, is_on, refusals.get(m.name)) for m, is_on in catalogue.models.all()
    ]
    if as_json:
        print(ModelList(items=models).model_dump_json())
        return
    for model in models:
        star = "*" if model.active else " "
        print(f"{star} {model.name:24} {model.architecture:9} {model.created_at:%Y-%m-%d %H:%M}")


@cli.command("import")
def import_model(
    file: Annotated[Path, typer.Argument(help="A Discogs-VINet .pth, or a samesong .safetensors.")],
    name: Annotated[str, typer.Option(help="What to call it.")],
) -> None:
    """Add a model from a file. It is not used until it is activated."""
    _add(name, file.read_bytes())


@cli.command()
def pull(
    name: Annotated[str, typer.Argument(help="words, discogs-vinet-mirex or discogs-vinet.")],
    folder: Annotated[
        Path | None,
        typer.Option(
            "--from",
            exists=True,
            file_okay=False,
            help="For words: a folder with the model.safetensors of openai/whisper-base.",
        ),
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(help="For Discogs-VINet: the URL of a copy of its logs/checkpoints folder."),
    ] = None,
) -> None:
    """Download a published model, and check its hash. It is not used until it is activated."""
    from model.published.vinet import RELEASES, download
    from model.published.words import words_model

    if name not in (names := [WORDS, *RELEASES]):
        raise SamesongError(f"{name!r} is not a published model: choose {', '.join(names)}")
    if name != WORDS:
        if folder:
            raise SamesongError(f"--from is for {WORDS}; add a checkpoint with `models import`")
        _add(name, download(name, mirror))
    elif mirror:
        raise SamesongError(f"--mirror is for Discogs-VINet; for {WORDS}, set HF_ENDPOINT")
    elif any(model.name == WORDS for model, _ in _catalogue().models.all()):
        print(f"the catalogue already has {WORDS}; to use it: samesong models activate {WORDS}")
    else:
        _add(name, words_model(folder))


@cli.command()
def activate(name: str) -> None:
    """Compute a model's features of all tracks, then switch to it. A running server follows."""
    from indexer.models import activation

    with showing_progress() as report:
        lacking = activation.activate(_catalogue(), name, report)
    print(f"{name} is active")
    if lacking:
        print(f"{lacking} tracks match by their music alone, since their files are gone")


def _catalogue() -> Catalogue:
    from indexer.catalogue import Catalogue
    from indexer.storage.settings import read_settings

    return Catalogue(read_settings())


def _add(name: str, checkpoint: bytes) -> None:
    from migrations.model_files import upgrade
    from model.published.vinet import convert

    is_ours = checkpoint[8:9] == b"{"  # where a safetensors file's header begins
    model = _catalogue().models.add(name, upgrade(checkpoint) if is_ours else convert(checkpoint))
    print(f"added {model.name}; to use it: samesong models activate {model.name}")
