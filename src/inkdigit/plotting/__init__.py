"""What all figures share: their look, their fonts, and labels that fit."""
