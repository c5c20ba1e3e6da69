"""The words signal: what is sung, as Whisper's encoder hears it. Nothing is transcribed."""
