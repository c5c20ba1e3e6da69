"""The `samesong` command."""

from app.cli.commands import (
    calibrate,
    catalogue,
    demo,
    evaluate,
    export,
    models,
    report,
    review,
    scans,
    search,
    serve,
    train,
    works,
)
from indexer.command import index
from indexer.terminal import make_cli, run

cli = make_cli("Find the covers and other versions of a song in your music catalogue.")
for command in (
    demo.demo,
    index,
    search.identify,
    search.compare,
    works.tracks,
    scans.scan,
    report.report,
    catalogue.groups,
    serve.serve,
    serve.worker,
    catalogue.check,
    catalogue.migrate,
    evaluate.evaluate,
    calibrate.calibrate,
    export.embed,
    export.mirex,
):
    cli.command()(command)
cli.add_typer(works.cli, name="works")
cli.add_typer(scans.cli, name="scans")
cli.add_typer(review.cli, name="review")
cli.add_typer(models.cli, name="models")
cli.add_typer(train.cli, name="train")


def main() -> None:
    run(cli, "samesong")
