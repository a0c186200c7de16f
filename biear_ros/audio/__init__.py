"""PCM from devices and files."""
