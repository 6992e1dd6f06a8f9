"""File or bytes -> upright pixels -> ink."""
