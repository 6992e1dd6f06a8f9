"""A network of the user's own: any `nn.Module` from images `[N, 1, H, W]` to logits."""
