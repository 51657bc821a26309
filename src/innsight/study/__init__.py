"""Frames and typed settings in, values out. Nothing here touches a file."""
