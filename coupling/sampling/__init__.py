"""How each kind of shape is cut into markers. `coupling.markers` is the way in."""
