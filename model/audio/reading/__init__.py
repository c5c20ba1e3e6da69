"""From the bytes of one file to its samples and tags, past damage and odd framing."""
