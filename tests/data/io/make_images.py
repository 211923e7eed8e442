"""Writes the synthetic images in this folder that Lamina cannot write itself. Needs numpy and Pillow."""

from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).parent

# 16 high and 24 wide: the top left corner is red, the top right green, the bottom left blue, the rest white.
corners = Image.new("RGB", (24, 16), "white")
corners.paste((255, 0, 0), (0, 0, 8, 8))
corners.paste((0, 255, 0), (16, 0, 24, 8))
corners.paste((0, 0, 255), (0, 8, 8, 16))
corners.save(HERE / "corners.jpg", quality=95, subsampling=0, optimize=True)
corners.save(HERE / "corners_progressive.jpg", quality=95, subsampling=0, progressive=True)
corners.convert("CMYK").save(HERE / "corners_cmyk.jpg", quality=95, optimize=True)
corners.save(HERE / "corners.bmp")
corners.quantize(4).save(HERE / "corners.gif")
corners.quantize(4).save(HERE / "corners_palette.png")
corners.save(HERE / "corners_white_is_clear.png", transparency=(255, 255, 255))

Image.fromarray(np.array([[0, 1, 1000], [1001, 65534, 65535]], np.uint16)).save(HERE / "depth.png")
