"""What kind of object a track is, told from its motion."""
