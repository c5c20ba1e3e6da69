"""Refuse parameters that a route would ignore, since its answer would look right and not be."""

from typing import Any

from fastapi import Request
from starlette.datastructures import ImmutableMultiDict

from model.errors import SamesongError

FORMS = ("multipart/form-data", "application/x-www-form-urlencoded")

Schema = dict[str, Any]


async def refuse_unused(request: Request) -> None:
    """What a route takes is what the OpenAPI document says. The page's own routes are not in it."""
    document = request.app.openapi()
    route = document["paths"].get(request.scope["route"].path_format, {})
    if not (operation := route.get(request.method.lower())):
        return
    parameters = operation.get("parameters", [])
    in_query = {taken["name"]: taken["schema"] for taken in parameters if taken["in"] == "query"}
    _check("query", request.query_params, in_query)
    for kind, content in operation.get("requestBody", {}).get("content", {}).items():
        if kind in FORMS:
            name = content["schema"]["$ref"].rpartition("/")[2]
            form = document["components"]["schemas"][name]
            given = await request.form()  # already read, and kept
            others = dict.fromkeys(given, form) if form.get("additionalProperties") else {}
            _check("body", given, others | form["properties"])


def _check(place: str, given: ImmutableMultiDict[str, Any], taken: dict[str, Schema]) -> None:
    for name in given:
        if name not in taken:
            known = ", ".join(taken) or "nothing"
            raise SamesongError(f"{place}.{name[:100]}: unknown; here this route takes {known}")
        if (count := len(given.getlist(name))) > 1 and not _is_list(taken[name]):
            raise SamesongError(f"{place}.{name[:100]}: given {count} times, but takes one value")


def _is_list(schema: Schema) -> bool:
    return schema.get("type") == "array" or any(map(_is_list, schema.get("anyOf", [])))
