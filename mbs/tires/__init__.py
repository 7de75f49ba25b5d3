"""Handling tires: force elements between a wheel and a flat road, each following a published slip law."""
