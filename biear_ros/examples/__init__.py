"""Programs that use only the public topics, for users to copy."""
