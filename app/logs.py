"""The server's and the worker's log: one JSON object a line, on standard error."""

import logging

import structlog


def log_as_json() -> None:
    """Whatever logs during a request, from any library, gets that request's id."""
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[
            structlog.processors.TimeStamper("iso", key="time"),
            structlog.stdlib.add_log_level,
            structlog.contextvars.merge_contextvars,
            structlog.stdlib.ExtraAdder(["method", "path", "status", "seconds"]),
            structlog.processors.format_exc_info,
        ],
        processor=structlog.processors.JSONRenderer(),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # or DBOS adds its own
    for name in ("app", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)
