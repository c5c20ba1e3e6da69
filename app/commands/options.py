"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from app.limits import MOST_CANDIDATES

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ModelName = Annotated[
    str | None,
    typer.Option("--model", help="A name from `models list`; by default the active one."),
]
Rerank = Annotated[
    int, typer.Option(min=0, max=MOST_CANDIDATES, help="Tracks to align; 0 skips alignment.")
]
DatasetPath = Annotated[
    Path, typer.Argument(help="One folder per work, a Discogs-VI JSON file or an SHS100K list.")
]
DatasetFiles = Annotated[
    Path | None, typer.Option(help="The audio or .mm features of a list; by default beside it.")
]
