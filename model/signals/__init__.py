"""The kinds of evidence about a pair of recordings, a folder each."""
