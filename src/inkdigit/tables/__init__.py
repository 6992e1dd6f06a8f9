"""Tables that nobody has described: from ruling and columns of writing to cells."""
