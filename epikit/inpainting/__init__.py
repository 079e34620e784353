"""Filling in missing pixels: narrow gaps by sparse coding, and wide holes with copied texture."""
