"""Find the audio files and cue sheets under the paths that the user names."""
