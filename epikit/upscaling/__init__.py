"""Super-resolution of pictures and clips, from key frames or from the picture itself."""
