"""The multibody solver."""
