"""The bodies of the HTTP API, which are also what the commands print as JSON."""
