"""Each track's audio, utterances, and the mixture without its speech."""
