import io

import numpy as np
import pytest
from PIL import Image

from assocore.base.errors import AssocoreError
from assocore.spec.dataset import read_dataset
from assocore.spec.patterns import read_patterns

# An F, which no turn or mirror leaves alone.
INK = np.kron([[1, 1, 1], [1, 0, 0], [1, 1, 0], [1, 0, 0]], np.ones((4, 4))).astype(bool)
STATE = np.where(INK, 1, -1).ravel().tolist()


def paint(ink, ground, dtype=np.uint8):
    return Image.fromarray(np.array([ground, ink], dtype)[INK.astype(int)])


def palette():
    image = paint(1, 0).convert("P")
    image.putpalette([0, 0, 0, 10, 10, 90])
    return image


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("suffix", ["png", "PNG", "pgm", "bmp", "gif", "jpg", "tif", "webp"])
def test_a_picture_is_the_same_in_any_format(tmp_path, suffix):
    for mode in ("1", "L", "RGB"):
        paint(0, 255).convert(mode).save(tmp_path / f"f.{suffix}")
        data = read_dataset(tmp_path / f"f.{suffix}")
        assert (data.x.tolist(), data.record["x_shape"]) == ([STATE], [16, 12])


PICTURES = {
    "grey.png": (paint(127, 128), {}),
    "colour.png": (paint((200, 0, 0), (255, 255, 120)), {}),
    "cmyk.jpg": (paint(0, 255).convert("CMYK"), {}),
    "black-on-clear.png": (paint((0, 0, 0, 255), (0, 0, 0, 0)), {}),
    "white-on-clear.png": (paint((255, 255, 255, 255), (255, 255, 255, 0)), {}),
    "yellow-on-clear.tif": (paint((255, 255, 0, 255), (0, 0, 0, 0)), {}),
    "half-clear.png": (paint((0, 128), (0, 127)), {}),
    "opaque.png": (paint((0, 0, 0, 255), (255, 255, 255, 255)), {}),
    "palette.png": (palette(), {"transparency": 0}),
    "palette-alpha.png": (palette(), {"transparency": bytes([20, 240])}),
    "palette.gif": (palette(), {"transparency": 0}),
    "keyed.png": (paint((9, 9, 9), (0, 0, 0)), {"transparency": (0, 0, 0)}),
    "deep.png": (paint(32767, 32768, np.uint16), {}),
    "deep-keyed.png": (paint(9000, 300, np.uint16), {"transparency": 300}),
    "deep.pgm": (paint(9000, 60000, np.uint16), {}),
    "deep.tif": (paint(9000, 60000, ">u2"), {}),
    "deep-negative.tif": (paint(60000, 9000, np.uint16), {"tiffinfo": {262: 0}}),
}


@pytest.mark.parametrize("name", PICTURES)
def test_ink_is_what_a_viewer_shows_as_the_shape(tmp_path, name):
    image, options = PICTURES[name]
    image.save(tmp_path / name, **options)
    assert read_patterns(tmp_path / name).tolist() == [STATE]


@pytest.mark.parametrize(
    "content",
    [b"P1\n# 1 is black\n3 1\n1 0 0\n", b"P2 3 1 15 7 8 15\n", b"P2 3 1 999 400 600 999\n"],
)
def test_netpbm_text(tmp_path, content):
    (tmp_path / "a.pnm").write_bytes(content)
    assert read_patterns(tmp_path / "a.pnm").tolist() == [[1, -1, -1]]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_cameras_orientation_is_applied(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    paint(0, 255).transpose(Image.Transpose.ROTATE_90).save(tmp_path / f"f.{suffix}", exif=exif)
    assert read_patterns(tmp_path / f"f.{suffix}").tolist() == [STATE]


@pytest.mark.parametrize(
    ("image", "side"),
    [(paint(200, 255), "lighter"), (paint(0, 1), "darker"), (paint(0, 255, np.uint16), "darker")],
)
def test_a_picture_that_mid_grey_would_lose_needs_levels(tmp_path, image, side):
    image.save(tmp_path / "faint.png")
    with pytest.raises(AssocoreError, match=rf"faint\.png: every pixel is {side}.*--levels 1"):
        read_patterns(tmp_path)
    assert read_patterns(tmp_path, levels=1).tolist() == [STATE]


def test_a_blank_image_is_a_blank_pattern(tmp_path):
    paint(255, 255).save(tmp_path / "blank.png")
    assert (read_patterns(tmp_path) == -1).all()


def test_a_folder_is_read_in_natural_order_less_its_litter(tmp_path):
    names = ["2.png", "10.bmp", "a.png", "a1.png", "B2.png", "b10.png"]
    for name in names:
        paint(0, 255).save(tmp_path / name)
    for name in (".DS_Store", "._a.png", "Thumbs.db", "desktop.ini", "a.png~"):
        (tmp_path / name).write_text("litter")
    (tmp_path / "__MACOSX").mkdir()
    assert read_dataset(tmp_path).names == tuple(str(tmp_path / name) for name in names)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", r"b\.png: it is not a PNG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 12 16\n", "it is not a PNG"),
        (encoded(paint(0, 255))[:-30], r"cannot read .*b\.png"),
        (encoded(Image.new("L", (16, 12))), r"b\.png is 16 x 12 pixels, but .*a\.png is 12 x 16"),
        (encoded(paint(0, 1, np.float32), "TIFF"), "no fixed white"),
        (encoded(paint(0, 9), "GIF", save_all=True, append_images=[paint(9, 0)]), "several frames"),
        # Headers alone: decoding would report a truncated file.
        (b"P4 91 91 ", "91 x 91; the limit is 8,192 pixels"),
        (b"P4 10000 10000 ", "the limit is 8,192 pixels"),
        (b"P4 900000 900000 ", "the limit is 8,192 pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_in_a_folder_is_never_dropped(tmp_path, content, message):
    paint(0, 255).save(tmp_path / "a.png")
    (tmp_path / "b.png").write_bytes(content)
    with pytest.raises(AssocoreError, match=message):
        read_patterns(tmp_path)


def test_bad_folders_are_refused(tmp_path):
    with pytest.raises(AssocoreError, match="holds no images"):
        read_patterns(tmp_path)
    paint(0, 255).save(tmp_path / "a.png")
    with pytest.raises(AssocoreError, match="192 bits, but the layer has 4"):
        read_patterns(tmp_path, width=4)
    (tmp_path / "notes\x1b.txt").write_text("101")
    with pytest.raises(AssocoreError, match=r"notes\\x1b\.txt: it is not a PNG"):
        read_patterns(tmp_path)
    (tmp_path / "more").mkdir()
    with pytest.raises(AssocoreError, match=r"only image files.*'more'"):
        read_patterns(tmp_path)
