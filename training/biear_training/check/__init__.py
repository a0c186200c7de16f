"""A short check of training and listening on a GPU, against the processor."""
