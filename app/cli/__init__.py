"""The `samesong` command and how it prints."""
