"""What the one training loop can be asked to learn. A task supplies batches, a loss and a score."""
