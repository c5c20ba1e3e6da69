"""Options that take a date."""

import datetime as dt
from typing import Annotated, Any

import typer


def _date(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date such as 2027-01-31") from None


def date_option(help_text: str) -> Any:
    return typer.Option(parser=_date, metavar="YYYY-MM-DD", help=help_text)


Since = Annotated[dt.date | None, date_option("The first programme date.")]
Until = Annotated[dt.date | None, date_option("The last programme date.")]
