"""Answers, catalogues and reports as files. Users' text stays text in all of them."""
