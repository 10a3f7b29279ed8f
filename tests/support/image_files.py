"""Writers of the image files that Pillow and OpenCV read but do not write."""

import itertools
import struct
import zlib

import numpy as np


def packed_rows(samples, bits, order="<"):
    """Each row of a 2-D array at `bits` a sample, starting on a whole byte."""
    if bits in (8, 16):
        return [row.astype(f"{order}u{bits // 8}").tobytes() for row in samples]
    return [np.packbits((row[:, None] >> np.arange(bits)[::-1] & 1).astype(np.uint8)).tobytes() for row in samples]


def ifd(entries, offset, order="<"):
    """A TIFF directory that will lie at `offset`. An entry is a tag, a type, a count and the values' bytes."""
    table, heap = struct.pack(f"{order}H", len(entries)), b""
    for tag, kind, count, data in entries:
        place = struct.pack(f"{order}I", offset + 6 + 12 * len(entries) + len(heap))
        table += struct.pack(f"{order}HHI", tag, kind, count) + (data.ljust(4, b"\0") if len(data) <= 4 else place)
        heap += data if len(data) > 4 else b""
    return table + bytes(4) + heap


def tiff_structure(entries, order="<", body=b""):
    start = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(f"{order}I", 8 + len(body))
    return start + body + ifd(entries, 8 + len(body), order)


def tiff(samples, bits, photometric, tile=None, planar=False, deflate=False, order="<", tags=None):
    """`samples` is HxWxC. `tags` gives further SHORT tags their lists of values."""
    height, width, count = samples.shape
    block_height, block_width = (tile, tile) if tile else (7, width)
    blocks = []
    for plane in np.split(samples, count if planar else 1, axis=2):
        for top, left in itertools.product(range(0, height, block_height), range(0, width, block_width)):
            block = plane[top : top + block_height, left : left + block_width]
            if tile:
                block = np.pad(block, [(0, tile - block.shape[0]), (0, tile - block.shape[1]), (0, 0)])
            raw = b"".join(packed_rows(block.reshape(len(block), -1), bits, order))
            blocks.append(zlib.compress(raw) if deflate else raw)
    shorts = {256: [width], 257: [height], 258: [bits] * count, 259: [8 if deflate else 1], 262: [photometric]}
    shorts |= {277: [count], 284: [2 if planar else 1], **({322: [tile], 323: [tile]} if tile else {278: [7]})}
    sizes = list(map(len, blocks))
    longs = {324 if tile else 273: list(np.cumsum([8, *sizes[:-1]])), 325 if tile else 279: sizes}
    entries = [
        (tag, kind, len(values), struct.pack(f"{order}{len(values)}{code}", *values))
        for kind, code, table in [(3, "H", shorts | (tags or {})), (4, "I", longs)]
        for tag, values in table.items()
    ]
    return tiff_structure(sorted(entries), order, b"".join(blocks) + bytes(sum(sizes) % 2))


def bmp(data, size, bits, compression=0, header_bytes=40, masks=(), palette=b""):
    header = struct.pack("<IiiHHI12xI4x", header_bytes, *size, 1, bits, compression, len(palette) // 4)
    header = (header + struct.pack(f"<{len(masks)}I", *masks)).ljust(header_bytes, b"\0") + palette
    return b"BM" + struct.pack("<III", 14 + len(header) + len(data), 0, 14 + len(header)) + header + data


def gif_codes(indices, literal_bits, clears_first, clears_when_full):
    """Yields each LZW code with its width."""
    clear = 1 << literal_bits
    table, width, string = {}, literal_bits + 1, ()
    if clears_first:
        yield clear, width
    for index in indices:
        if not string or (*string, index) in table:
            string = (*string, index)
            continue
        yield table.get(string, string[0]), width
        code = clear + 2 + len(table)
        if code < 4096:
            table[(*string, index)] = code
            width += code == 1 << width
        elif clears_when_full:
            yield clear, width
            table, width = {}, literal_bits + 1
        string = (index,)
    yield table.get(string, string[0]), width
    yield clear + 1, min(12, width + (clear + 2 + len(table) == 1 << width))


def gif(indices, palette=b"", literal_bits=8, clears_first=True, clears_when_full=True):
    stream, length = 0, 0
    for code, width in gif_codes(indices.ravel().tolist(), literal_bits, clears_first, clears_when_full):
        stream, length = stream | code << length, length + width
    data = stream.to_bytes((length + 7) // 8, "little")
    blocks = b"".join(bytes([len(part)]) + part for part in (data[at : at + 255] for at in range(0, len(data), 255)))
    size = struct.pack("<HH", *indices.shape[::-1])
    screen = b"GIF89a" + size + bytes([0x87 if palette else 0, 0, 0]) + palette
    return screen + b",\0\0\0\0" + size + bytes([0, literal_bits]) + blocks + b"\0;"


def with_png_chunk(png, kind, data, at_end=False):
    chunk = struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    place = len(png) - 12 if at_end else 33
    return png[:place] + chunk + png[place:]


def with_jpeg_segments(jpeg, *payloads):
    segments = b"".join(b"\xff\xe1" + struct.pack(">H", len(payload) + 2) + payload for payload in payloads)
    return jpeg[:2] + segments + jpeg[2:]
