"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from app.limits import MOST_CANDIDATES, RERANK_HELP

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
Words = Annotated[list[str] | None, typer.Argument(help="Words that must all occur.")]
Port = Annotated[int, typer.Option(min=0, max=65535)]
ModelName = Annotated[
    str | None,
    typer.Option("--model", help="A name from `models list`; by default the active one."),
]
Rerank = Annotated[int | None, typer.Option(min=0, max=MOST_CANDIDATES, help=RERANK_HELP)]
DatasetPath = Annotated[
    Path, typer.Argument(help="One folder per work, a Discogs-VI JSON file or an SHS100K list.")
]
DatasetFiles = Annotated[
    Path | None, typer.Option(help="The audio or .mm features of a list; by default beside it.")
]
Distractors = Annotated[
    list[Path] | None, typer.Option(help="A folder of unrelated music to search among as well.")
]
