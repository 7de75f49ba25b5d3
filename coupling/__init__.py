"""What passes between the multibody system and a terrain."""
