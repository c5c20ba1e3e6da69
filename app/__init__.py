"""What people touch: the HTTP routes and the `samesong` command."""
