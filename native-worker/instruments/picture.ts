import { PNG } from "pngjs";
import { wrongReply } from "./scpi/replies.js";

const BITFIELDS = 3;

/** Agents can be shown a PNG, but not the BMP that older scopes send. */
export function asPng(picture: Buffer): Buffer {
  if (picture.toString("latin1", 1, 4) === "PNG") return picture;
  if (picture.length < 66 || picture.toString("latin1", 0, 2) !== "BM") throw unknownPicture();
  const [start, width, rows] = [
    picture.readUInt32LE(10),
    picture.readInt32LE(18),
    picture.readInt32LE(22),
  ];
  const [pixelBytes, compression] = [picture.readUInt16LE(28) / 8, picture.readUInt32LE(30)];
  const [height, rowBytes] = [Math.abs(rows), Math.ceil((width * pixelBytes) / 4) * 4];
  const isPlain = [2, 3, 4].includes(pixelBytes) && [0, BITFIELDS].includes(compression);
  if (!isPlain || width <= 0 || height === 0 || start + height * rowBytes > picture.length)
    throw unknownPicture();

  const usual = pixelBytes === 2 ? [0x7c00, 0x03e0, 0x001f] : [0xff0000, 0xff00, 0xff];
  const masks =
    compression === BITFIELDS ? [54, 58, 62].map((at) => picture.readInt32LE(at)) : usual;
  const png = new PNG({ width, height });
  for (let y = 0, to = 0; y < height; y++) {
    // Rows go from the bottom up, unless the height is negative.
    const row = start + (rows < 0 ? y : height - 1 - y) * rowBytes;
    for (let x = 0; x < width; x++) {
      const pixel = picture.readUIntLE(row + x * pixelBytes, pixelBytes);
      for (const mask of masks) png.data[to++] = Math.round((255 * (pixel & mask)) / mask);
      png.data[to++] = 255;
    }
  }
  return PNG.sync.write(png, { filterType: 0 });
}

const unknownPicture = (): Error => wrongReply("sent a picture in a format that cannot be read");
