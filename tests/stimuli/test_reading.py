"""Image files and stacks read at full depth, upright, as luminance."""

import contextlib
import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scipy import io
from support import REAL_DATA, needs_real_data

import cortexsim as cs
from cortexsim.errors import DataError, LimitError
from cortexsim.io.image_files import luminance
from cortexsim.stimuli import photographs, read_images

WEIGHTS = np.array([0.2126, 0.7152, 0.0722])
DEEP = np.random.default_rng(0).integers(0, 2**16, (20, 30, 4), dtype=np.uint16)
RGB = (DEEP[..., :3] >> 8).astype(np.uint8)


def only(path, **options):
    (image,) = read_images(path, **options)
    assert image.dtype == float
    return image


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_16_bit_png_keeps_its_low_byte(tmp_path, channels):
    pixels = np.ascontiguousarray(DEEP[..., :channels])
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    expected = DEEP[..., :3] @ WEIGHTS if channels > 2 else DEEP[..., 0]
    np.testing.assert_allclose(only(tmp_path / "a.png"), expected)


@pytest.mark.parametrize(
    ("pixels", "options", "expected"),
    [
        (DEEP[..., 0], {"byteorder": ">"}, DEEP[..., 0]),
        (DEEP[..., 0], {"compression": "lzw"}, DEEP[..., 0]),
        (DEEP[..., 0], {"photometric": "miniswhite"}, 65535 - DEEP[..., 0]),
        (DEEP[..., 0] / -7, {}, DEEP[..., 0] / -7),
        (DEEP, {"photometric": "rgb"}, DEEP[..., :3] @ WEIGHTS),
        (
            DEEP[..., :3].transpose(2, 0, 1),
            {"photometric": "rgb", "planarconfig": "separate"},
            DEEP[..., :3] @ WEIGHTS,
        ),
    ],
)
def test_tiff_layouts(tmp_path, pixels, options, expected):
    tifffile.imwrite(tmp_path / "a.TIF", pixels, **options)
    np.testing.assert_allclose(only(tmp_path / "a.TIF"), expected)


def test_16_bit_colour_in_jpeg_2000_and_ppm(tmp_path):
    pixels = DEEP[..., :3].copy()
    pixels[0, 0] = 65535
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(pixels, level=0, codecformat="jp2"))
    (tmp_path / "b.ppm").write_bytes(b"P6 30 20 65535\n" + pixels.astype(">u2").tobytes())
    (tmp_path / "c.ppm").write_text(f"P3 30 20 65535\n{' '.join(map(str, pixels.flat))}\n")
    np.testing.assert_allclose(read_images(tmp_path), [pixels @ WEIGHTS] * 3)


@pytest.mark.parametrize("byteorder", "<>")
def test_an_imagej_stack_with_a_single_page(tmp_path, byteorder):
    path, stack = tmp_path / "a.tif", DEEP.transpose(2, 0, 1)
    tifffile.imwrite(path, stack, imagej=True, truncate=True, byteorder=byteorder)
    np.testing.assert_array_equal(read_images(path), stack)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(DataError, match=r"a\.tif"):
        read_images(path)


def test_ordinary_pictures_read_alike_without_imagecodecs(tmp_path):
    plain, turned = tmp_path / "plain", [(274, "H", 1, 6)]
    plain.mkdir()
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA"):
        Image.fromarray(RGB).convert(mode).save(plain / f"{mode}.png")
    Image.fromarray(DEEP[..., 0]).save(plain / "deep.png")
    for k, pixels in enumerate([RGB, RGB[..., 0], DEEP[..., 0], DEEP.astype(np.uint8)]):
        with tifffile.TiffWriter(plain / f"{k}.tif", byteorder="<>"[k // 2]) as tiff:
            tiff.write(pixels, compression="lzw", predictor=True)
            tiff.write(pixels[::-1], compression="lzw", extratags=turned)
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(DEEP))
    tifffile.imwrite(tmp_path / "deep.tif", DEEP[..., :3], compression="lzw")
    script = """
import sys, numpy, pytest
sys.modules["imagecodecs"] = None
from cortexsim.stimuli import read_images
numpy.savez(sys.argv[1] + "/read.npz", *read_images(sys.argv[1] + "/plain"))
for name in ("/deep.png", "/deep.tif"):
    with pytest.raises(ImportError, match=r"\\[images\\]"):
        read_images(sys.argv[1] + name)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    with np.load(tmp_path / "read.npz") as without:
        for found, expected in zip(without.values(), read_images(plain), strict=True):
            np.testing.assert_array_equal(found, expected)
    for path in plain.glob("*.png"):
        decoded = imagecodecs.png_decode(path.read_bytes())
        np.testing.assert_array_equal(only(path), luminance(decoded))


def test_pictures_in_the_columns_or_rows_of_a_matrix(tmp_path):
    stack = np.random.default_rng(0).normal(size=(40, 16, 16))
    columns = np.stack([picture.ravel(order="F") for picture in stack], axis=1)
    io.savemat(tmp_path / "a.mat", {"X": columns})
    np.save(tmp_path / "a.npy", stack.reshape(40, 256))
    with pytest.raises(DataError, match="stack_axis to 1 for 40 pictures of 16×16"):
        read_images(tmp_path / "a.mat")
    np.testing.assert_array_equal(read_images(tmp_path / "a.mat", stack_axis=1), stack)
    np.testing.assert_array_equal(read_images(tmp_path / "a.npy", stack_axis=0), stack)
    np.testing.assert_array_equal(only(tmp_path / "a.mat", stack_axis=2), columns)


def test_tiff_pages_are_images_and_thumbnails_are_not(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(DEEP[..., 0])
        tiff.write(DEEP[::2, ::2, 0], subfiletype=1)
        tiff.write(DEEP[..., 1])
    np.testing.assert_array_equal(read_images(tmp_path / "a.tif"), [DEEP[..., 0], DEEP[..., 1]])


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        *[("P", suffix) for suffix in ("png", "tif", "gif", "bmp")],
        *[("CMYK", suffix) for suffix in ("jpg", "tif")],
        *[("RGB", suffix) for suffix in ("jpg", "ppm", "webp")],
        ("RGBA", "png"),
        ("1", "png"),
    ],
)
def test_colour_modes_give_the_luminance_of_what_is_displayed(tmp_path, mode, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(RGB).convert(mode).save(path)
    with Image.open(path) as saved:
        expected = np.asarray(saved.convert("RGB")) @ WEIGHTS
    image = only(path)
    np.testing.assert_allclose(image * expected.max() / image.max(), expected, atol=0.01)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_orientation_is_applied(tmp_path, orientation, suffix):
    path = tmp_path / f"a.{suffix}"
    picture = Image.fromarray(RGB[..., 0])
    picture.save(path)
    stored = Image.fromarray(only(path).astype(np.uint8))
    stored.getexif()[274] = orientation
    picture.save(path, exif=stored.getexif())
    np.testing.assert_array_equal(only(path), ImageOps.exif_transpose(stored))


def test_van_hateren_is_big_endian_and_loses_its_filler(tmp_path):
    pixels = (np.arange(1024 * 1536).reshape(1024, 1536) % 5000).astype(">u2")
    pixels.tofile(tmp_path / "a.imc")
    np.testing.assert_array_equal(only(tmp_path / "a.imc"), pixels[:, 2:-2])
    pixels[:9].tofile(tmp_path / "short.iml")
    with pytest.raises(DataError, match=r"short\.iml has 27,648 bytes"):
        read_images(tmp_path / "short.iml")


@pytest.mark.parametrize("shape", [(3, 40, 40), (10, 30, 50), (60, 20, 20), (2, 50, 30)])
def test_stacks_read_in_each_program_s_usual_layout(tmp_path, shape):
    stack = np.random.default_rng(0).normal(size=shape)
    np.save(tmp_path / "a.npy", stack)
    io.savemat(tmp_path / "a.mat", {"IMAGES": stack.transpose(1, 2, 0), "sigma": np.ones((1, 9))})
    for name in ("a.npy", "a.mat"):
        np.testing.assert_array_equal(read_images(tmp_path / name), stack)


def test_unusual_stacks_are_read_if_evident_and_otherwise_asked_about(tmp_path):
    path = tmp_path / "a.npy"
    stack = np.random.default_rng(0).normal(size=(40, 40, 20))
    np.save(path, stack[..., :6])
    np.testing.assert_array_equal(read_images(path)[5], stack[..., 5])
    np.save(path, stack)
    with pytest.raises(DataError, match="stack_axis"):
        read_images(path)
    assert len(read_images(path, stack_axis=2)) == 20


def test_colour_arrays_and_cell_arrays(tmp_path):
    grey = RGB @ WEIGHTS
    np.save(tmp_path / "one.npy", RGB)
    np.save(tmp_path / "two.npy", [RGB, RGB])
    np.save(tmp_path / "planes.npy", [RGB.transpose(2, 0, 1)] * 2)
    cells = np.empty(2, object)
    cells[:] = [RGB, grey]
    io.savemat(tmp_path / "a.mat", {"cells": cells, "movie": np.stack([RGB, RGB], axis=3)})
    np.testing.assert_allclose(only(tmp_path / "one.npy"), grey)
    for name in ("two.npy", "planes.npy"):
        np.testing.assert_allclose(read_images(tmp_path / name), [grey, grey])
    for variable in ("cells", "movie"):
        np.testing.assert_allclose(read_images(tmp_path / "a.mat", variable=variable), [grey, grey])
    with pytest.raises(DataError, match=r"several arrays.*movie"):
        read_images(tmp_path / "a.mat")


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "npy", "mat", "iml", "txt"])
@pytest.mark.parametrize("content", [b"", b"not a picture at all"])
def test_empty_and_mislabelled_files_are_named(tmp_path, suffix, content):
    (tmp_path / f"é.{suffix}").write_bytes(content)
    with pytest.raises(DataError, match=f"é.{suffix}"):
        read_images(tmp_path / f"é.{suffix}")


@given(suffix=st.sampled_from(["png", "jpg", "tif"]), share=st.floats(0.01, 0.9))
def test_truncated_files_are_refused(tmp_path_factory, suffix, share):
    path = tmp_path_factory.getbasetemp() / f"cut.{suffix}"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(DataError, match="cut"):
        read_images(path)


@given(
    suffix=st.sampled_from(["png", "jpg", "tif"]), at=st.integers(0, 200), to=st.integers(0, 255)
)
def test_a_damaged_header_gives_images_or_our_error(tmp_path_factory, suffix, at, to):
    path = tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    Image.fromarray(RGB).save(path)
    content = bytearray(path.read_bytes())
    content[at] = to
    path.write_bytes(content)
    with contextlib.suppress(cs.CortexsimError):
        assert read_images(path)[0].ndim == 2


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", RGB[..., 0])
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[tag].overwrite(60_000)
    with pytest.raises(LimitError, match="pixels in an image"):
        read_images(tmp_path / "a.tif")


def test_built_in_photographs_are_scikit_image_s():
    from skimage import color, data

    camera, chelsea, *others = photographs()
    assert len(others) == 3
    np.testing.assert_array_equal(camera, data.camera())
    np.testing.assert_allclose(chelsea, 255 * color.rgb2gray(data.chelsea()), atol=0.05)


@needs_real_data
def test_other_labs_files():
    def read(name):
        return only(REAL_DATA / "images" / name)

    def span(image):
        return image.min(), image.max()

    assert read("imk00152.iml").shape == (1024, 1532)
    assert span(read("imk00152.iml")) == (44, 4973)
    assert read("imk00001.tiff").shape == (1020, 1532)
    assert len(np.unique(read("imk00001.tiff"))) > 256
    assert span(read("16bit.MM.cropped.tif")) == (291, 694)
    assert read("kyoto_031100004.png").shape == (200, 256)
    assert read("kyoto_031100004.png").max() > 256
    upright, turned = read("Landscape_1.jpg"), read("Landscape_6.jpg")
    assert upright.shape == turned.shape == (1200, 1800)
    assert np.corrcoef(upright.ravel(), turned.ravel())[0, 1] > 0.98
    for name in ("cs229_1.jpg", "pil_sample_cmyk.jpg", "pil123p.png"):
        with Image.open(REAL_DATA / "images" / name) as picture:
            shown = np.asarray(picture.convert("RGBA"))[..., :3]
        np.testing.assert_allclose(read(name), shown @ WEIGHTS)
    assert np.shape(read_images(REAL_DATA / "images" / "multipage.tif")) == (2, 15, 10)
    assert np.shape(read_images(REAL_DATA / "wildlife")) == (13, 256, 512)
    with pytest.raises(DataError, match=r"placeholder_imk00031\.iml is empty"):
        read("placeholder_imk00031.iml")


def test_the_second_eye_of_a_stack_of_pairs_is_not_taken_for_an_alpha_channel():
    pairs = np.random.default_rng(0).random((2, 2, 20, 30))
    with pytest.raises(DataError, match="two planes"):
        read_images(pairs)
    pairs[:, 1] = 1
    np.testing.assert_array_equal(read_images(pairs), pairs[:, 0])
