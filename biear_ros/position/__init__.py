"""One belief about each source's place, and the room's scale."""
